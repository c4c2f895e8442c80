/* The probe reads the judge's configuration, and then has it run a script that tries each compiler.
 * Only the second needs the token.
 *
 * A run's standard input is the stored file itself. Where the run can write to that, one solution
 * could change a kept input for all later ones, so the script tries it on a file of its own. */
#include "adapters/go_judge/go_judge.h"

#include <string.h>

#include "adapters/go_judge/api.h"
#include "adapters/go_judge/cleanup.h"
#include "adapters/go_judge/cmd.h"
#include "adapters/go_judge/kept_inputs.h"
#include "adapters/recogniser.h"
#include "adapters/shared/judge_call.h"
#include "adapters/shared/toolchain.h"
#include "protocol/base/text.h"

#define SURVEY "survey"
#define PROTECTED_INPUT "protected-input"
#define TRY_TO_WRITE_INPUT "(echo >>/proc/self/fd/0) 2>/dev/null || echo " PROTECTED_INPUT " yes; "
#define SURVEY_BYTES (16 * KIB)

static const struct cmd_limits survey_limits = {.time_ms = 20 * SECOND_MS,
                                                .wall_ms = 20 * SECOND_MS,
                                                .memory_bytes = BUILD_MEMORY_BYTES,
                                                .processes = RUN_PROCESSES};

struct go_judge_probe {
    struct judge_call base;
    struct go_judge *service;
    const char *file_name; /* of the survey's input; NULL if it has none */
    char *file_id;         /* of that, while the judge has it */
};

static void probe_clear(void *context)
{
    struct go_judge_probe *probe = context;

    if (probe->file_name)
        cleanup_release_name(probe->file_name);
    free(probe->file_id);
}

static void end_refused(struct go_judge_probe *probe, const struct http_answer *answer)
{
    struct error error;

    judge_call_end(&probe->base, go_judge_refusal(probe->service, answer, &error), error.text);
}

static json_object *survey_request(const char *input_id)
{
    char *script = toolchain_survey_script();
    char *words[] = {"sh", "-c", xasprintf("%s%s", input_id ? TRY_TO_WRITE_INPUT : "", script),
                     NULL};
    json_object *input = input_id ? json_new_object() : cmd_empty_file();
    json_object *cmd = cmd_new(&(struct string_list){words, COUNT_OF(words) - 1},
                               &(struct string_list){0}, &survey_limits);

    json_set_string(input, "fileId", input_id);
    cmd_set_streams(cmd, input, cmd_collector(SURVEY, SURVEY_BYTES),
                    cmd_collector(CMD_DISCARDED, 0));
    free(words[2]);
    free(script);
    return cmd_alone(cmd);
}

static bool read_survey(struct go_judge *service, json_object *reported, struct error *error)
{
    struct cmd_ending ending;

    if (cmd_read_ending(reported, &survey_limits, &ending, error) != OUTCOME_DONE)
        return false;
    char *lines =
        json_member_text(json_member(reported, "files", json_type_object), SURVEY, SURVEY_BYTES);
    bool ok = lines && ending.result.status == RUN_EXITED && ending.result.exit_code == 0;
    if (ok) {
        json_object_put(service->compilers);
        service->compilers = toolchain_read_survey(lines);
        service->judge.keeps_inputs = json_has(service->compilers, PROTECTED_INPUT);
        if (!service->judge.keeps_inputs)
            kept_inputs_drop(service->inputs);
    }
    free(lines);
    return ok || error_set(error, "the script that looks for compilers did not finish");
}

/* The sweep makes up for a deletion that has failed. */
static void on_survey_input_deleted(void *context, const struct http_answer *answer)
{
    struct go_judge_probe *probe = context;

    (void)answer;
    probe->base.step = NULL;
    cleanup_sweep_soon(probe->service->cleanup);
    judge_call_end(&probe->base, OUTCOME_DONE, NULL);
}

static void start_survey(struct go_judge_probe *probe);

static void on_survey_answered(void *context, const struct http_answer *answer)
{
    struct go_judge_probe *probe = context;
    struct go_judge *service = probe->service;
    json_object *results = go_judge_parse(answer, json_type_array);
    struct error error;

    probe->base.step = NULL;
    if (!results && probe->file_id && http_mentions(answer, probe->file_id)) {
        text_replace(&probe->file_id, NULL); /* the judge has lost it */
        start_survey(probe);
    } else if (!results) {
        end_refused(probe, answer);
    } else if (!read_survey(service, json_object_array_get_idx(results, 0), &error)) {
        judge_call_end(&probe->base, OUTCOME_FAILED, error.text);
    } else if (probe->file_id) {
        probe->base.step = go_judge_send_file(&service->endpoint, probe->file_id,
                                              (struct http_request){.method = "DELETE"},
                                              on_survey_input_deleted, probe);
    } else {
        on_survey_input_deleted(probe, NULL);
    }
    json_object_put(results);
}

static void start_survey(struct go_judge_probe *probe)
{
    json_object *body = survey_request(probe->file_id);

    probe->base.step = go_judge_run(probe->service, body, on_survey_answered, probe);
    json_object_put(body);
}

/* A judge that does not store it is surveyed all the same, and keeps no inputs. */
static void on_survey_input_stored(void *context, const struct http_answer *answer)
{
    struct go_judge_probe *probe = context;
    json_object *id = go_judge_parse(answer, json_type_string);

    if (go_judge_is_file_id(json_object_get_string(id)))
        probe->file_id = xstrdup(json_object_get_string(id));
    json_object_put(id);
    start_survey(probe);
}

static void store_survey_input(struct go_judge_probe *probe)
{
    const struct go_judge *service = probe->service;
    struct http_part part = http_field_part("file", "\n");

    part.file_name = probe->file_name =
        cleanup_reserve_name(service->cleanup, survey_limits.wall_ms);
    probe->base.step =
        go_judge_send_file(&service->endpoint, NULL,
                           (struct http_request){.method = "POST", .parts = &part, .part_count = 1},
                           on_survey_input_stored, probe);
}

/* Older versions do not list the controllers. */
static bool has_memory_cgroup(json_object *runner)
{
    json_object *controllers = json_member(runner, "cgroupControllers", json_type_array);
    int64_t type;

    return json_member_int(runner, "cgroupType", &type) && type > 0 &&
           (!controllers || strstr(json_print(controllers), "\"memory\""));
}

static void on_config_fetched(void *context, const struct http_answer *answer)
{
    struct go_judge_probe *probe = context;
    struct go_judge *service = probe->service;
    json_object *config = go_judge_parse(answer, json_type_object);

    probe->base.step = NULL;
    if (!config) {
        end_refused(probe, answer);
        return;
    }
    bool has_cgroup = has_memory_cgroup(json_member(config, "runnerConfig", json_type_object));

    json_object_put(config);
    if (!has_cgroup) {
        judge_call_end(
            &probe->base, OUTCOME_FAILED,
            "go-judge has no memory cgroup, so it cannot measure runs rightly; start it as "
            "root or in a privileged container");
        return;
    }
    service->clock_lead_ms = answer->date_ms ? answer->date_ms - clock_wall_ms() : 0;
    if (service->options->kept_input_bytes > 0)
        store_survey_input(probe);
    else
        start_survey(probe);
}

static struct call *go_judge_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct go_judge *service = (struct go_judge *)judge;
    struct go_judge_probe *probe =
        judge_call_new(sizeof *probe, judge, service->setup->loop, done, context);

    probe->base.clear = probe_clear;
    probe->service = service;
    probe->base.step =
        endpoint_send(&service->endpoint, "/config", (struct http_request){.method = "GET"},
                      on_config_fetched, probe);
    return &probe->base.call;
}

/* go-judge shows its configuration to anyone. Whether it has a token shows in any other call. */

static bool read_config(const struct http_answer *answer, json_object *config,
                        struct recognition *recognition)
{
    json_object *runner = json_member(config, "runnerConfig", json_type_object);

    /* Each kind of cgroup measures a run differently. */
    buffer_add_text(&recognition->make,
                    json_print(json_member(runner, "cgroupType", json_type_int)));
    return answer->status == 200 && runner;
}

static bool read_lock(const struct http_answer *answer, json_object *document,
                      struct recognition *recognition)
{
    (void)document;
    recognition->is_locked = answer->status == 401;
    return true;
}

static const struct recogniser go_judge_recogniser = {
    .questions = {{"/config", .read = read_config}, {"/file/none", .read = read_lock}},
    .keys_to_fill = {{"token", .what = "the value of go-judge's -auth-token"}},
};

static bool go_judge_offers(const struct judge *judge, const struct backend_language *wanted)
{
    return toolchain_offers(((const struct go_judge *)judge)->compilers, wanted->language);
}

static const char *go_judge_compiler(const struct judge *judge,
                                     const struct backend_language *wanted)
{
    return toolchain_compiler(((const struct go_judge *)judge)->compilers, wanted->language);
}

static void go_judge_advise(const struct judge *judge, struct string_list *advice)
{
    if (((const struct go_judge *)judge)->options->kept_input_bytes > 0 && !judge->keeps_inputs)
        string_list_add(advice, "each job sends its inputs again, since a run could change one "
                                "that was kept; start go-judge with -container-cred-start 10000");
}

static void go_judge_retire(struct judge *judge)
{
    kept_inputs_drop(((struct go_judge *)judge)->inputs);
}

static void go_judge_close(struct judge *judge)
{
    struct go_judge *service = (struct go_judge *)judge;

    kept_inputs_free(service->inputs);
    cleanup_free(service->cleanup);
    json_object_put(service->compilers);
    endpoint_clear(&service->endpoint);
    free(service);
}

static struct judge *go_judge_open(const struct judge_setup *setup)
{
    static const struct judge_calls calls = {.close = go_judge_close,
                                             .retire = go_judge_retire,
                                             .advise = go_judge_advise,
                                             .probe = go_judge_probe,
                                             .offers = go_judge_offers,
                                             .compiler = go_judge_compiler,
                                             .execute = go_judge_execute};
    struct go_judge *service = xcalloc(1, sizeof *service);

    service->judge = (struct judge){
        .calls = &calls, .keeps_builds = true, .runs_checkers = true, .joins_programs = true};
    service->setup = setup;
    service->options = setup->options;
    service->cleanup = cleanup_new(service);
    service->inputs = kept_inputs_new(service);
    go_judge_open_endpoint(service);
    return &service->judge;
}

static enum adapter_kind go_judge_kind(const void *options)
{
    (void)options;
    return ADAPTER_EXECUTOR;
}

static const struct setting settings[] = {
    {"url", SETTING_URL, .required = true, .offset = offsetof(struct go_judge_options, url)},
    {"token", SETTING_SECRET, .offset = offsetof(struct go_judge_options, token)},
    {"ca_file", SETTING_FILE, .offset = offsetof(struct go_judge_options, ca_file)},
    {"proxy", SETTING_TEXT, .offset = offsetof(struct go_judge_options, proxy)},
    {"keep_inputs", SETTING_SIZE, .offset = offsetof(struct go_judge_options, kept_input_bytes),
     .fallback = "64MiB", .max = 1024 * GIB},
    {0},
};

const struct adapter go_judge_adapter = {.name = "go-judge",
                                         .settings = settings,
                                         .options_size = sizeof(struct go_judge_options),
                                         .kind = go_judge_kind,
                                         .open = go_judge_open,
                                         .recogniser = &go_judge_recogniser};
