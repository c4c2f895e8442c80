#include "adapters/dmoj/dmoj.h"

#include <sodium.h>

#include "adapters/dmoj/lobby.h"
#include "adapters/dmoj/machine.h"
#include "adapters/dmoj/request.h"
#include "adapters/dmoj/survey.h"
#include "protocol/problem/package.h"

#define MAX_JUDGES 1000 /* as many as a list in the configuration can have */

size_t bridge_count_connected(const struct bridge *bridge)
{
    size_t count = 0;

    for (size_t i = 0; i < bridge->machine_count; i++)
        count += machine_is_connected(&bridge->machines[i]);
    return count;
}

void bridge_changed(struct bridge *bridge)
{
    if (bridge->all_present && bridge_count_connected(bridge) == bridge->machine_count)
        timer_set(bridge->all_present, 0);
    if (bridge->setup->changed)
        bridge->setup->changed(bridge->setup->context);
}

static int64_t dmoj_capacity(const struct judge *judge)
{
    const struct bridge *bridge = (const struct bridge *)judge;

    return bridge->survey ? survey_judge_count(bridge->survey)
                          : (int64_t)bridge_count_connected(bridge);
}

static void dmoj_close(struct judge *judge)
{
    struct bridge *bridge = (struct bridge *)judge;

    listener_close(bridge->listener);
    lobby_free(bridge->lobby);
    for (size_t i = 0; i < bridge->machine_count; i++)
        machine_destroy(&bridge->machines[i]);
    free(bridge->machines);
    json_object_put(bridge->survey);
    free(bridge);
}

/* A judge can bring packets for an id that an earlier process gave it, so ids go on from a random
 * one. They stay exact as doubles. */
static int64_t random_submission_id(void)
{
    uint64_t random;

    randombytes_buf(&random, sizeof random);
    return (int64_t)(random >> 12);
}

static struct judge *dmoj_open(const struct judge_setup *setup)
{
    static const struct judge_calls calls = {.close = dmoj_close,
                                             .probe = dmoj_probe,
                                             .offers = dmoj_offers,
                                             .submit = dmoj_submit,
                                             .capacity = dmoj_capacity,
                                             .readiness = dmoj_readiness,
                                             .list_problems = dmoj_list_problems,
                                             .advise = dmoj_advise};
    const struct dmoj_options *options = setup->options;
    const struct dmoj_account *accounts = options->machines.items;
    struct bridge *bridge = xcalloc(1, sizeof *bridge);

    *bridge =
        (struct bridge){.judge = {.calls = &calls},
                        .setup = setup,
                        .options = options,
                        .machines = xcalloc(options->machines.count, sizeof *bridge->machines),
                        .machine_count = options->machines.count,
                        .last_submission_id = random_submission_id()};
    endpoint_parse(options->listen, &bridge->endpoint);
    for (size_t i = 0; i < bridge->machine_count; i++)
        machine_init(&bridge->machines[i], bridge, &accounts[i]);
    bridge->lobby = lobby_new(bridge);
    return &bridge->judge;
}

static enum adapter_kind dmoj_kind(const void *options)
{
    (void)options;
    return ADAPTER_GRADER;
}

static const struct setting_error *dmoj_check(const void *options)
{
    static const struct setting_error by_name = {
        "listen", "has a host's name in place of an IP address",
        "write 127.0.0.1 for judges on this machine, or 0.0.0.0 for any, and then the port"};
    struct dmoj_address endpoint;

    return endpoint_parse(((const struct dmoj_options *)options)->listen, &endpoint) ? NULL
                                                                                     : &by_name;
}

#define UNSET_LIMIT "is not set, and a DMOJ judge does not know a problem's limits"
#define LIMITS_REMEDY(members) \
    "give each problem its " members " in the assignment's Configuration, or its jobs fail"

static const struct setting_error *dmoj_warn(const void *given)
{
    static const struct setting_error no_time = {"time_limit", UNSET_LIMIT,
                                                 LIMITS_REMEDY("limits.timeMs")};
    static const struct setting_error no_memory = {"memory_limit", UNSET_LIMIT,
                                                   LIMITS_REMEDY("limits.memoryBytes")};
    static const struct setting_error neither = {
        "time_limit, like memory_limit,", UNSET_LIMIT,
        LIMITS_REMEDY("limits.timeMs and limits.memoryBytes")};
    const struct dmoj_options *options = given;

    if (options->time_limit_ms)
        return options->memory_limit_bytes ? NULL : &no_memory;
    return options->memory_limit_bytes ? &no_time : &neither;
}

static const struct setting account_settings[] = {
    {"id", SETTING_TEXT, .required = true, .offset = offsetof(struct dmoj_account, id), .max = 100},
    {"key", SETTING_SECRET, .required = true, .offset = offsetof(struct dmoj_account, key)},
    {0},
};

#define OPTION(member) .offset = offsetof(struct dmoj_options, member)

static const struct setting settings[] = {
    {"listen", SETTING_ADDRESS, .required = true, OPTION(listen)},
    {"judges", SETTING_RECORDS, .required = true, OPTION(machines), .fields = account_settings,
     .record_size = sizeof(struct dmoj_account)},
    {"time_limit", SETTING_DURATION, OPTION(time_limit_ms), .min = 1, .max = PACKAGE_MAX_TIME_MS},
    {"memory_limit", SETTING_SIZE, OPTION(memory_limit_bytes), .min = REQUEST_MIN_MEMORY_BYTES,
     .max = PACKAGE_MAX_MEMORY_BYTES},
    /* A probe may wait this long, and has 30 s. */
    {"handshake_timeout", SETTING_DURATION, OPTION(handshake_timeout_ms), .fallback = "15s",
     .min = 100, .max = 25 * SECOND_MS},
    /* A judge that is stopping a submission answers no ping for up to a minute. */
    {"silence_timeout", SETTING_DURATION, OPTION(silence_timeout_ms), .fallback = "90s",
     .min = SECOND_MS, .max = 30 * MINUTE_MS},
    {0},
};

const struct adapter dmoj_adapter = {.name = "dmoj",
                                     .settings = settings,
                                     .options_size = sizeof(struct dmoj_options),
                                     .problem_type = REMOTE_TYPE,
                                     .slots = MAX_JUDGES,
                                     .kind = dmoj_kind,
                                     .check = dmoj_check,
                                     .warn = dmoj_warn,
                                     .open = dmoj_open};
