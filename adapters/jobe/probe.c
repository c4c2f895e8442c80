/* The probe asks for Jobe's languages. The first time, and whenever they have changed or a request
 * has failed, it goes on to a survey: one run that builds the launcher, prints it, and tries each
 * compiler. The launcher is thus built where it will run, and only once. */
#include <string.h>

#include "adapters/jobe/api.h"
#include "adapters/shared/judge_call.h"
#include "adapters/shared/launcher/wire.h"
#include "adapters/shared/toolchain.h"
#include "protocol/base/http.h"
#include "protocol/base/json.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"

#define COMPILE_ARGUMENTS "-std=gnu11 -D_GNU_SOURCE -O1 -s -w"

extern const char jobe_launcher_source[];

struct probe {
    struct judge_call base;
    struct jobe *jobe;
    char *languages;
};

void jobe_survey_clear(struct survey *survey)
{
    free(survey->languages);
    free(survey->launcher);
    json_object_put(survey->compilers);
    string_list_clear(&survey->commands);
    *survey = (struct survey){0};
}

static void probe_clear(void *context)
{
    free(((struct probe *)context)->languages);
}

static void add_standard_check(struct buffer *script, const struct language *language)
{
    char *check = toolchain_standard_check(language);

    if (check)
        buffer_printf(script, "; %s 2>&1 || echo lacks %s", check, language->id);
    free(check);
}

/* It follows the launcher's name in a shell line, and prints lines that start with a key. */
static char *survey_script(void)
{
    struct buffer script = {0};
    struct string_list tools = {0};

    buffer_add_text(&script, "--describe; echo launcher $(base64 -w 0 prog.c.exe)");
    buffer_add_text(&script, "; echo commands $(IFS=:; ls $PATH 2>/dev/null)");
    for (size_t i = 0; i < official_language_count; i++) {
        const struct language *language = &official_languages[i];

        if (!string_list_has(&tools, language->tool)) {
            string_list_add(&tools, language->tool);
            buffer_printf(&script, "; echo tool %s $(%s --version 2>/dev/null | head -n 1)",
                          language->tool, language->tool);
        }
        add_standard_check(&script, language);
    }
    string_list_clear(&tools);
    return buffer_take(&script);
}

/* The rest of the line that starts with `start`, which is freed. NULL if there is no such line. */
static char *find_line(const char *output, char *start)
{
    const char *line = strstr(output, start);
    const char *rest = line ? line + strlen(start) : NULL;

    free(start);
    return rest ? xstrndup(rest, strcspn(rest, "\n")) : NULL;
}

static json_object *read_compilers(const char *output)
{
    json_object *compilers = json_new_object();

    for (size_t i = 0; i < official_language_count; i++) {
        const struct language *language = &official_languages[i];
        char *version = find_line(output, xasprintf("\ntool %s ", language->tool));
        char *lack = find_line(output, xasprintf("\nlacks %s\n", language->id));

        if (!lack)
            json_set_string(compilers, language->id, version);
        free(version);
        free(lack);
    }
    return compilers;
}

static struct string_list read_commands(const char *output)
{
    struct string_list commands = {0};
    char *line = find_line(output, xstrdup("\ncommands "));

    for (char *rest = line; rest;)
        string_list_add(&commands, strsep(&rest, " "));
    free(line);
    return commands;
}

static bool keep_survey(struct probe *probe, const char *output, struct error *error)
{
    struct jobe *jobe = probe->jobe;
    char *launcher = find_line(output, xstrdup("\nlauncher "));
    bool confines_files = strstr(output, WIRE_CONFINES_FILES "\n") == output;

    if (!launcher || !text_is_made_of(launcher, TEXT_ALPHANUMERIC "+/=", SIZE_MAX)) {
        free(launcher);
        return error_set(error, "Jobe did not send back the launcher that it built");
    }
    if (!jobe->survey.launcher && !confines_files)
        log_warning(
            "backend %s: its kernel has no Landlock, so each test takes a request of its "
            "own, solutions can reach all the files that Jobe lets them, and it runs no checkers",
            jobe->setup->name);
    jobe_survey_clear(&jobe->survey);
    jobe->survey = (struct survey){.languages = xstrdup(probe->languages),
                                   .launcher = launcher,
                                   .compilers = read_compilers(output),
                                   .commands = read_commands(output),
                                   .confines_files = confines_files};
    return true;
}

static void on_survey(void *context, const struct http_answer *answer)
{
    struct probe *probe = context;
    struct error error;
    struct buffer output = {0};
    enum outcome outcome = http_answered(answer, 200)
                               ? jobe_read_run(&answer->body, &output, &error)
                               : jobe_refusal(probe->jobe, answer, &error);

    probe->base.step = NULL;
    if (outcome == OUTCOME_DONE && !keep_survey(probe, buffer_text(&output), &error))
        outcome = OUTCOME_FAILED;
    buffer_clear(&output);
    judge_call_end(&probe->base, outcome, error.text);
}

static void start_survey(struct probe *probe)
{
    char *script = survey_script();
    json_object *body = json_new_object();

    json_set(body, "run_spec",
             jobe_new_run_spec(jobe_launcher_source, COMPILE_ARGUMENTS, script, RUN_PROCESSES));
    struct http_request request = {.method = "POST", .json = json_print(body)};
    probe->base.step = endpoint_send(&probe->jobe->endpoint, "/runs", request, on_survey, probe);
    json_object_put(body);
    free(script);
}

static bool lists_c(json_object *languages)
{
    for (size_t i = 0; i < json_object_array_length(languages); i++) {
        json_object *pair = json_object_array_get_idx(languages, i);

        if (json_object_is_type(pair, json_type_array) &&
            text_equal(json_object_get_string(json_object_array_get_idx(pair, 0)), "c"))
            return true;
    }
    return false;
}

static enum outcome read_languages(struct probe *probe, const struct http_answer *answer,
                                   struct error *error)
{
    json_object *languages = json_parse(buffer_text(&answer->body), answer->body.length, error);
    enum outcome outcome = OUTCOME_DONE;

    if (!http_answered(answer, 200) || !json_object_is_type(languages, json_type_array)) {
        outcome = jobe_refusal(probe->jobe, answer, error);
    } else if (!lists_c(languages)) {
        error_set(error, "Jobe does not list the language c, which the launcher is written in");
        outcome = OUTCOME_FAILED;
    } else {
        probe->languages = xstrdup(json_print(languages));
    }
    json_object_put(languages);
    return outcome;
}

static void on_languages(void *context, const struct http_answer *answer)
{
    struct probe *probe = context;
    const struct survey *survey = &probe->jobe->survey;
    struct error error;
    enum outcome outcome = read_languages(probe, answer, &error);

    probe->base.step = NULL;
    if (outcome == OUTCOME_DONE &&
        (survey->in_doubt || !text_equal(survey->languages, probe->languages)))
        start_survey(probe);
    else
        judge_call_end(&probe->base, outcome, error.text);
}

struct call *jobe_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct jobe *jobe = (struct jobe *)judge;
    struct probe *probe = judge_call_new(sizeof *probe, judge, jobe->setup->loop, done, context);

    probe->base.clear = probe_clear;
    probe->jobe = jobe;
    probe->base.step = endpoint_send(&probe->jobe->endpoint, "/languages",
                                     (struct http_request){.method = "GET"}, on_languages, probe);
    return &probe->base.call;
}
