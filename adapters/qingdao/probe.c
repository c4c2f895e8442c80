/* The probe is a ping. The first time, and after a request has failed, it goes on to a survey: one
 * job that builds the launcher, has it check the machine, prints it, and tries each compiler. */
#include <string.h>

#include "adapters/qingdao/api.h"
#include "adapters/shared/judge_call.h"
#include "adapters/shared/toolchain.h"
#include "protocol/base/http.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

#define MAKING "gcc -std=gnu11 -D_GNU_SOURCE -O1 -s -w -pthread -o \"$1\" \"$0\""
#define COMMAND "/bin/sh -s {exe_path} " QINGDAO_FOLDER
#define SURVEY_MS (20 * SECOND_MS)

extern const char qingdao_launcher_source[];

struct probe {
    struct judge_call base;
    struct qingdao *server;
};

static void probe_end(struct probe *probe, bool passed, const struct error *error)
{
    judge_call_end(&probe->base, passed ? OUTCOME_DONE : OUTCOME_FAILED, error->text);
}

/* Prints the language's id and its tool's version, if the tool is there and knows the standard. */
static void add_language_check(struct buffer *script, const struct language *language)
{
    char *check = toolchain_standard_check(language);

    if (check)
        buffer_printf(script, "%s && ", check);
    free(check);
    buffer_printf(script, "version=$(%s --version) && echo \"%s $version\" | head -n 1\n",
                  language->tool, language->id);
}

/* Its first line of output is the launcher. */
static json_object *new_survey_test(void)
{
    json_object *test = json_new_object();
    struct buffer script = {0};

    buffer_add_text(&script, "\"$1\" \"$2\" && base64 -w 0 \"$1\" && echo || exit\n"
                             "exec 2>/dev/null\n");
    for (size_t i = 0; i < official_language_count; i++)
        add_language_check(&script, &official_languages[i]);
    buffer_add_text(&script, "exit 0\n");
    json_set_string(test, "input", buffer_text(&script));
    json_set_string(test, "output", "");
    buffer_clear(&script);
    return test;
}

static bool keep_survey(struct qingdao *server, char *output, struct error *error)
{
    const char *launcher = strsep(&output, "\n");

    if (!text_is_made_of(launcher, TEXT_ALPHANUMERIC "+/=", SIZE_MAX))
        return error_set(error, "the server did not send back the launcher that it built");
    text_replace(&server->launcher, launcher);
    json_object_put(server->compilers);
    server->compilers = toolchain_read_versions(output);
    server->needs_survey = false;
    return true;
}

/* True if that has ended the probe. */
static bool end_if_refused(struct probe *probe, const struct http_answer *answer)
{
    struct error error;

    probe->base.step = NULL;
    if (http_answered(answer, 200))
        return false;
    enum outcome outcome = qingdao_refusal(probe->server, answer, &error);

    if (outcome == OUTCOME_BUSY)
        judge_call_end(&probe->base, outcome, error.text);
    else
        probe_end(probe, false, &error);
    return true;
}

static void on_survey(void *context, const struct http_answer *answer)
{
    struct probe *probe = context;
    struct error error;
    bool is_out_of_room;

    if (end_if_refused(probe, answer))
        return;
    char *output = qingdao_read_output(&answer->body, &is_out_of_room, &error);

    probe_end(probe, output && keep_survey(probe->server, output, &error), &error);
    free(output);
}

static void start_survey(struct probe *probe)
{
    json_object *job = qingdao_new_job(qingdao_launcher_source, MAKING, COMMAND, SURVEY_MS);
    json_object *tests = json_new_array();

    json_append(tests, new_survey_test());
    json_set(job, "test_case", tests);
    struct http_request request = {.json = json_print(job),
                                   .timeout_ms = QINGDAO_QUEUE_MS + SURVEY_MS};
    probe->base.step = endpoint_send(&probe->server->endpoint, "/judge", request, on_survey, probe);
    json_object_put(job);
}

static bool check_pong(const struct http_answer *answer, struct error *error)
{
    json_object *data = qingdao_read_data(&answer->body, json_type_object, error);
    bool is_pong = data && (text_equal(json_member_string(data, "action"), "pong") ||
                            error_set(error, "the answer to a ping is no pong; check `url`"));

    json_object_put(data);
    return is_pong;
}

static void on_ping(void *context, const struct http_answer *answer)
{
    struct probe *probe = context;
    struct error error;

    if (end_if_refused(probe, answer))
        return;
    bool is_there = check_pong(answer, &error);

    if (is_there && probe->server->needs_survey)
        start_survey(probe);
    else
        probe_end(probe, is_there, &error);
}

struct call *qingdao_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct qingdao *server = (struct qingdao *)judge;
    struct probe *probe = judge_call_new(sizeof *probe, judge, server->loop, done, context);

    probe->server = server;
    probe->base.step = endpoint_send(&probe->server->endpoint, "/ping",
                                     (struct http_request){.json = "{}"}, on_ping, probe);
    return &probe->base.call;
}
