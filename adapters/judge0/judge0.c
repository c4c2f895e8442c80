/* The probe asks for /about, /config_info and /languages in turn, and what it learns replaces what
 * was known once all three have answered. A Judge0 in maintenance is busy. One whose maxima are
 * missing, or too low for any run, fails the probe. */
#include "adapters/judge0/judge0.h"

#include <string.h>

#include "adapters/judge0/api.h"
#include "adapters/judge0/languages.h"
#include "adapters/judge0/limits.h"
#include "adapters/recogniser.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/json.h"
#include "protocol/base/log.h"

#define FIRST_SAFE_VERSION "1.13.1"
#define LEAST_STACK_KIB 8192

struct judge0_probe {
    struct judge_call base;
    struct judge0 *judge0;
    size_t question;
    struct judge0_capabilities capabilities;
    bool takes_archives;
};

static bool is_on(json_object *config, const char *name)
{
    bool on;

    return json_member_bool(config, name, &on) && on;
}

static enum outcome read_about(struct judge0_probe *probe, json_object *about, struct error *error)
{
    const struct judge0 *judge0 = probe->judge0;
    const char *version = json_member_string(about, "version");

    if (!version) {
        error_set(error, "it names no version");
        return OUTCOME_FAILED;
    }
    if (!judge0->capabilities.languages && strverscmp(version, FIRST_SAFE_VERSION) < 0)
        log_warning("backend %s: a program can escape from Judge0 %.20s; upgrade it to %s",
                    judge0->setup->name, version, FIRST_SAFE_VERSION);
    return OUTCOME_DONE;
}

static bool read_maximum(json_object *config, const char *name, int64_t *value)
{
    return json_member_int(config, name, value) && *value > 0 && *value <= INT32_MAX;
}

static enum outcome read_config(struct judge0_probe *probe, json_object *config,
                                struct error *error)
{
    struct judge0_capabilities *capabilities = &probe->capabilities;

    if (is_on(config, "maintenance_mode")) {
        error_set(error, "Judge0 is in maintenance");
        return OUTCOME_BUSY;
    }
    if (!judge0_member_ms(config, "max_cpu_time_limit", &capabilities->most.cpu_ms) ||
        !judge0_member_ms(config, "max_cpu_extra_time", &capabilities->most.extra_ms) ||
        !judge0_member_ms(config, "max_wall_time_limit", &capabilities->most.wall_ms) ||
        !read_maximum(config, "max_memory_limit", &capabilities->most.memory_kib) ||
        !read_maximum(config, "max_max_file_size", &capabilities->most.file_kib) ||
        !read_maximum(config, "max_max_processes_and_or_threads", &capabilities->most.processes) ||
        !read_maximum(config, "max_stack_limit", &capabilities->most.stack_kib) ||
        capabilities->most.cpu_ms == 0) {
        error_set(error, "a maximum is missing");
        return OUTCOME_FAILED;
    }
    if (capabilities->most.stack_kib < LEAST_STACK_KIB ||
        capabilities->most.processes < JUDGE0_PROCESSES) {
        error_set(error,
                  "set MAX_STACK_LIMIT to %d and MAX_MAX_PROCESSES_AND_OR_THREADS to %d, "
                  "or more",
                  LEAST_STACK_KIB, JUDGE0_PROCESSES);
        return OUTCOME_FAILED;
    }
    probe->takes_archives = is_on(config, "enable_additional_files") &&
                            read_maximum(config, "max_extract_size", &capabilities->unpacked_kib);
    capabilities->has_batches = is_on(config, "enable_batched_submissions");
    capabilities->deletes =
        is_on(config, "enable_submission_delete") && probe->judge0->options->auth_user;
    return OUTCOME_DONE;
}

static enum outcome read_languages(struct judge0_probe *probe, json_object *list,
                                   struct error *error)
{
    struct judge0 *judge0 = probe->judge0;

    if (!json_object_is_type(list, json_type_array)) {
        error_set(error, "the answer is no list");
        return OUTCOME_FAILED;
    }
    if (!judge0->capabilities.languages && !probe->capabilities.deletes &&
        !judge0->setup->only_looks)
        log_warning("backend %s: " JUDGE0_KEEPS_TESTS, judge0->setup->name);
    json_object_put(judge0->capabilities.languages);
    judge0->capabilities = probe->capabilities;
    judge0->capabilities.languages = json_object_get(list);
    judge0->capabilities.scripts_id = probe->takes_archives ? judge0_scripts_id(list) : 0;
    judge0->judge.keeps_builds = judge0->judge.runs_checkers = judge0->capabilities.scripts_id != 0;
    return OUTCOME_DONE;
}

static const struct {
    const char *path;
    enum outcome (*read)(struct judge0_probe *probe, json_object *answer, struct error *error);
} questions[] = {
    {"/about", read_about}, {"/config_info", read_config}, {"/languages", read_languages}};

static void on_question_answered(void *context, const struct http_answer *answer);

static void ask(struct judge0_probe *probe)
{
    probe->base.step = endpoint_send(&probe->judge0->endpoint, questions[probe->question].path,
                                     (struct http_request){0}, on_question_answered, probe);
}

static void on_question_answered(void *context, const struct http_answer *answer)
{
    struct judge0_probe *probe = context;
    json_object *document;
    struct error error;
    enum outcome outcome = judge0_read(probe->judge0, answer, &document, &error);

    probe->base.step = NULL;
    if (outcome == OUTCOME_DONE)
        outcome = questions[probe->question].read(probe, document, &error);
    json_object_put(document);

    if (outcome != OUTCOME_DONE) {
        error_prefix(&error, "GET %s", questions[probe->question].path);
    } else if (++probe->question < COUNT_OF(questions)) {
        ask(probe);
        return;
    }
    judge_call_end(&probe->base, outcome, error.text);
}

static struct call *judge0_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct judge0 *judge0 = (struct judge0 *)judge;
    struct judge0_probe *probe =
        judge_call_new(sizeof *probe, judge, judge0->setup->loop, done, context);

    probe->judge0 = judge0;
    ask(probe);
    return &probe->base.call;
}

/* Judge0 lists its languages, unless it has a token. It then refuses each of its calls without a
 * word, and only its own: a site that is locked as a whole refuses any path. */

static bool has_language(json_object *list, const struct language *language)
{
    return judge0_choose_language(list, &(struct backend_language){.language = language}) != 0;
}

static bool recognise_languages(const struct http_answer *answer, json_object *list,
                                struct recognition *recognition)
{
    recognition->is_locked = answer->status == 401 && answer->body.length == 0;
    if (answer->status != 200 || !json_object_is_type(list, json_type_array))
        return recognition->is_locked;

    json_object *first = json_object_array_get_idx(list, 0);

    recognition_add_languages(recognition, list, has_language);
    buffer_add_text(&recognition->make, json_print(list));
    return json_member(first, "id", json_type_int) && json_member_string(first, "name");
}

static bool recognise_config(const struct http_answer *answer, json_object *config,
                             struct recognition *recognition)
{
    return recognition->is_locked ? answer->status == 401 : json_has(config, "max_cpu_time_limit");
}

static bool read_unknown_call(const struct http_answer *answer, json_object *document,
                              struct recognition *recognition)
{
    (void)document;
    return !recognition->is_locked || answer->status == 404;
}

static const struct recogniser judge0_recogniser = {
    .questions = {{"/languages", .read = recognise_languages},
                  {"/config_info", .read = recognise_config},
                  {"/no-such-call", .read = read_unknown_call}},
    .keys_to_fill = {{"auth_token", .what = "Judge0's AUTHN_TOKEN"}},
};

static bool judge0_offers(const struct judge *judge, const struct backend_language *wanted)
{
    json_object *languages = ((const struct judge0 *)judge)->capabilities.languages;

    return languages ? judge0_choose_language(languages, wanted) != 0 : judge0_could_have(wanted);
}

static const char *judge0_compiler(const struct judge *judge, const struct backend_language *wanted)
{
    json_object *languages = ((const struct judge0 *)judge)->capabilities.languages;
    int64_t chosen = languages ? judge0_choose_language(languages, wanted) : 0, id;

    for (size_t i = 0; chosen && i < json_object_array_length(languages); i++) {
        json_object *entry = json_object_array_get_idx(languages, i);

        if (json_member_int(entry, "id", &id) && id == chosen)
            return json_member_string(entry, "name");
    }
    return NULL;
}

static void judge0_advise(const struct judge *judge, struct string_list *advice)
{
    if (!((const struct judge0 *)judge)->capabilities.deletes)
        string_list_add(advice, JUDGE0_KEEPS_TESTS);
}

static void judge0_close(struct judge *judge)
{
    struct judge0 *judge0 = (struct judge0 *)judge;

    json_object_put(judge0->capabilities.languages);
    string_list_clear(&judge0->leftovers);
    endpoint_clear(&judge0->endpoint);
    free(judge0);
}

static struct judge *judge0_open(const struct judge_setup *setup)
{
    static const struct judge_calls calls = {.close = judge0_close,
                                             .probe = judge0_probe,
                                             .offers = judge0_offers,
                                             .compiler = judge0_compiler,
                                             .execute = judge0_execute,
                                             .advise = judge0_advise};
    struct judge0 *judge0 = xcalloc(1, sizeof *judge0);

    *judge0 =
        (struct judge0){.judge = {.calls = &calls, .keeps_builds = true, .runs_checkers = true},
                        .setup = setup,
                        .options = setup->options};
    judge0_open_endpoint(judge0);
    return &judge0->judge;
}

static enum adapter_kind judge0_kind(const void *options)
{
    (void)options;
    return ADAPTER_EXECUTOR;
}

#define OPTION(member) .offset = offsetof(struct judge0_options, member)

static const struct setting settings[] = {
    {"url", SETTING_URL, OPTION(url), .required = true},
    {"auth_token", SETTING_SECRET, OPTION(auth_token)},
    {"auth_token_header", SETTING_TEXT, OPTION(auth_token_header), .fallback = "X-Auth-Token"},
    {"auth_user", SETTING_SECRET, OPTION(auth_user)},
    {"auth_user_header", SETTING_TEXT, OPTION(auth_user_header), .fallback = "X-Auth-User"},
    {"poll_interval", SETTING_DURATION, OPTION(poll_interval_ms), .fallback = "250ms", .min = 10,
     .max = 5 * SECOND_MS},
    {"max_wait", SETTING_DURATION, OPTION(max_wait_ms), .fallback = "30s", .min = 1,
     .max = HOUR_MS},
    {"ca_file", SETTING_FILE, OPTION(ca_file)},
    {"proxy", SETTING_TEXT, OPTION(proxy)},
    {0},
};

const struct adapter judge0_adapter = {.name = "judge0",
                                       .settings = settings,
                                       .options_size = sizeof(struct judge0_options),
                                       .kind = judge0_kind,
                                       .open = judge0_open,
                                       .recogniser = &judge0_recogniser};
