/* The probe reads the judge's configuration, and then has it run a script that tries each compiler.
 * Only the second needs the token. */
#include <string.h>

#include "adapters/go_judge/api.h"
#include "adapters/go_judge/ending.h"
#include "adapters/go_judge/janitor.h"
#include "adapters/shared/judge_call.h"
#include "adapters/shared/toolchain.h"
#include "protocol/base/text.h"

#define SURVEY "survey"
#define SURVEY_BYTES (16 * KIB)

static const struct cmd_limits survey_limits = {.time_ms = 20 * SECOND_MS,
                                                .wall_ms = 20 * SECOND_MS,
                                                .memory_bytes = BUILD_MEMORY_BYTES,
                                                .processes = RUN_PROCESSES};

struct probe {
    struct judge_call base;
    struct go_judge *service;
};

static void give_up(struct probe *probe, const struct http_answer *answer)
{
    struct error error;

    judge_call_end(&probe->base, go_judge_refusal(probe->service, answer, &error), error.text);
}

static json_object *survey_request(void)
{
    char *words[] = {"sh", "-c", toolchain_survey_script(), NULL};
    json_object *cmd = cmd_new(&(struct string_list){words, COUNT_OF(words) - 1},
                               &(struct string_list){0}, &survey_limits);

    cmd_set_streams(cmd, cmd_empty_file(), cmd_collector(SURVEY, SURVEY_BYTES),
                    cmd_collector(CMD_DISCARDED, 0));
    free(words[2]);
    return cmd_alone(cmd);
}

static bool read_survey(struct go_judge *service, json_object *reported, struct error *error)
{
    struct ending ending;

    if (ending_read(reported, &survey_limits, &ending, error) != OUTCOME_DONE)
        return false;
    char *lines =
        json_member_text(json_member(reported, "files", json_type_object), SURVEY, SURVEY_BYTES);
    bool ok = lines && ending.result.status == RUN_EXITED && ending.result.exit_code == 0;
    if (ok) {
        json_object_put(service->compilers);
        service->compilers = toolchain_read_survey(lines);
    }
    free(lines);
    return ok || error_set(error, "the script that looks for compilers did not finish");
}

static void on_survey(void *context, const struct http_answer *answer)
{
    struct probe *probe = context;
    struct go_judge *service = probe->service;
    json_object *results = go_judge_parse(answer, json_type_array);
    struct error error;

    probe->base.step = NULL;
    if (!results) {
        give_up(probe, answer);
    } else if (!read_survey(service, json_object_array_get_idx(results, 0), &error)) {
        judge_call_end(&probe->base, OUTCOME_FAILED, error.text);
    } else {
        janitor_sweep_soon(service->janitor);
        judge_call_end(&probe->base, OUTCOME_DONE, NULL);
    }
    json_object_put(results);
}

/* Older versions do not list the controllers. */
static bool has_memory_cgroup(json_object *runner)
{
    json_object *controllers = json_member(runner, "cgroupControllers", json_type_array);
    int64_t type;

    return json_member_int(runner, "cgroupType", &type) && type > 0 &&
           (!controllers || strstr(json_print(controllers), "\"memory\""));
}

static void on_config(void *context, const struct http_answer *answer)
{
    struct probe *probe = context;
    struct go_judge *service = probe->service;
    json_object *config = go_judge_parse(answer, json_type_object);

    probe->base.step = NULL;
    if (!config) {
        give_up(probe, answer);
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

    json_object *body = survey_request();
    probe->base.step = go_judge_run(service, body, on_survey, probe);
    json_object_put(body);
}

struct call *go_judge_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct go_judge *service = (struct go_judge *)judge;
    struct probe *probe = judge_call_new(sizeof *probe, judge, service->setup->loop, done, context);

    probe->service = service;
    probe->base.step = endpoint_send(&service->endpoint, "/config",
                                     (struct http_request){.method = "GET"}, on_config, probe);
    return &probe->base.call;
}
