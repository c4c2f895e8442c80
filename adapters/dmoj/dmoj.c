/* The adapter's settings, its probe, and the opening and closing of the bridge. The probe fails if
 * the port cannot be bound or no judge is connected, and then names what is known of the cause. */
#include "adapters/dmoj/dmoj.h"

#include <assert.h>
#include <errno.h>
#include <sodium.h>
#include <string.h>

#include "adapters/dmoj/handshake.h"
#include "adapters/dmoj/inventory.h"
#include "adapters/dmoj/machine.h"
#include "adapters/dmoj/problems_dir.h"
#include "adapters/dmoj/request.h"
#include "adapters/shared/judge_call.h"
#include "protocol/base/log.h"
#include "protocol/problem/package.h"

#define QUERY_MS (3 * SECOND_MS) /* a gateway answers at once, and is on this machine */

/* The probe of a command that only looks. It wants to see all the judges, so after the first it
 * gives the others time to dial. If the port is taken, they are connected to the gateway that has
 * it, which is asked. */
struct dmoj_probing {
    struct call call;
    struct bridge *bridge;
    struct channel *query; /* NULL while it waits for the judges itself */
    outcome_fn *done;
    void *context;
};

static void probing_free(struct call *call)
{
    struct dmoj_probing *probing = (struct dmoj_probing *)call;

    channel_free(probing->query);
    timer_free(probing->bridge->all_present);
    probing->bridge->all_present = NULL;
    free(probing);
}

static void end_probe(struct dmoj_probing *probing, const char *failure)
{
    outcome_fn *done = probing->done;
    void *context = probing->context;

    probing_free(&probing->call);
    done(context, failure ? OUTCOME_FAILED : OUTCOME_DONE, failure);
}

static void conclude(struct dmoj_probing *probing, json_object *inventory)
{
    struct bridge *bridge = probing->bridge;
    struct error error;
    bool passed = inventory_check(inventory, &error);

    json_object_put(bridge->inventory);
    bridge->inventory = passed ? json_object_get(inventory) : NULL;
    end_probe(probing, passed ? NULL : error.text);
}

static void on_wait_ended(void *context)
{
    struct dmoj_probing *probing = context;
    json_object *inventory = inventory_take(probing->bridge);

    conclude(probing, inventory);
    json_object_put(inventory);
}

static void on_query_failed(void *context, const char *why)
{
    struct dmoj_probing *probing = context;
    struct error error;

    error_write(&error,
                "cannot listen on %s: %s, and no gateway with these judges answers there: %s",
                probing->bridge->options->listen, strerror(EADDRINUSE), why);
    end_probe(probing, error.text);
}

static void on_query_answered(void *context, json_object *packet)
{
    if (inventory_is_sound(packet))
        conclude(context, packet);
    else
        on_query_failed(context, "it gave another answer");
}

static void ask_gateway(struct dmoj_probing *probing)
{
    const struct bridge *bridge = probing->bridge;
    struct channel_owner owner = {on_query_answered, on_query_failed, probing,
                                  &machine_frame_limits, QUERY_MS};

    probing->query =
        channel_dial(bridge->setup->loop, (const struct sockaddr *)&bridge->socket.address,
                     bridge->socket.length, tls_for_query(&bridge->options->tls), owner);
    channel_send(probing->query, handshake_new_query(bridge->options));
}

static void await_judges(struct dmoj_probing *probing)
{
    struct bridge *bridge = probing->bridge;
    const struct dmoj_options *options = bridge->options;
    size_t connected = bridge_count_connected(bridge);
    bool waits = connected > 0 && connected < bridge->machine_count;

    if (waits)
        log_info("%s: waiting up to %s for its other judges", bridge->setup->name,
                 clock_format_duration(options->handshake_timeout_ms).text);
    assert(!bridge->all_present); /* only work can start a second probe */
    bridge->all_present = timer_new(bridge->setup->loop, on_wait_ended, probing);
    timer_set(bridge->all_present, waits ? options->handshake_timeout_ms : 0);
}

static struct call *begin_inventory(struct bridge *bridge, outcome_fn *done, void *context)
{
    struct dmoj_probing *probing = xcalloc(1, sizeof *probing);

    *probing = (struct dmoj_probing){
        .call = {probing_free}, .bridge = bridge, .done = done, .context = context};
    if (bridge->listener)
        await_judges(probing);
    else
        ask_gateway(probing);
    return &probing->call;
}

static bool has_judge(const struct bridge *bridge, struct error *error)
{
    if (bridge_count_connected(bridge) > 0)
        return true;
    json_object *inventory = inventory_take(bridge);

    inventory_check(inventory, error);
    json_object_put(inventory);
    return false;
}

/* Binds the port if that is still to be done, and passes if a judge is connected. */
static struct call *probe_port(struct bridge *bridge, outcome_fn *done, void *context)
{
    struct loop *loop = bridge->setup->loop;
    struct error error;
    SSL *tls;

    if (!tls_for_judge(&bridge->options->tls, &tls, &error))
        return judge_call_ended(loop, OUTCOME_FAILED, error.text, done, context);
    SSL_free(tls);
    if (!bridge->listener)
        bridge->listener = listener_open(loop, &bridge->socket, handshakes_add, bridge->handshakes);
    if (bridge->setup->only_looks && (bridge->listener || errno == EADDRINUSE))
        return begin_inventory(bridge, done, context);
    if (!bridge->listener)
        error_write_errno(&error, "cannot listen on %s", bridge->options->listen);
    else if (has_judge(bridge, &error))
        return judge_call_ended(loop, OUTCOME_DONE, NULL, done, context);
    return judge_call_ended(loop, OUTCOME_FAILED, error.text, done, context);
}

static void on_port_probed(void *context, enum outcome outcome, const char *why)
{
    struct judge_call *call = context;

    call->step = NULL;
    judge_call_end(call, outcome, why);
}

static void on_folder_marked(void *context, const char *failure)
{
    struct judge_call *call = context;

    call->step = NULL;
    if (failure)
        judge_call_end(call, OUTCOME_FAILED, failure);
    else
        call->step = probe_port((struct bridge *)call->judge, on_port_probed, call);
}

static struct call *dmoj_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct bridge *bridge = (struct bridge *)judge;

    if (!bridge->problems_dir)
        return probe_port(bridge, done, context);
    struct judge_call *call =
        judge_call_new(sizeof *call, judge, bridge->setup->loop, done, context);

    call->step = problems_dir_mark(bridge->problems_dir, on_folder_marked, call);
    return &call->call;
}

#define MAX_JUDGES 1000 /* as many as a list in the configuration can have */

static int64_t dmoj_capacity(const struct judge *judge)
{
    const struct bridge *bridge = (const struct bridge *)judge;

    return bridge->inventory ? inventory_judge_count(bridge->inventory)
                             : (int64_t)bridge_count_connected(bridge);
}

static void dmoj_close(struct judge *judge)
{
    struct bridge *bridge = (struct bridge *)judge;

    listener_close(bridge->listener);
    handshakes_free(bridge->handshakes);
    for (size_t i = 0; i < bridge->machine_count; i++)
        machine_destroy(&bridge->machines[i]);
    free(bridge->machines);
    free(bridge->last_refusal);
    problems_dir_free(bridge->problems_dir);
    json_object_put(bridge->inventory);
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
    socket_address_parse(options->listen, &bridge->socket);
    for (size_t i = 0; i < bridge->machine_count; i++)
        machine_init(&bridge->machines[i], bridge, &accounts[i]);
    bridge->handshakes = handshakes_new(bridge);
    if (options->problems_dir) {
        bridge->problems_dir =
            problems_dir_new(setup->loop, options->problems_dir, options->keep_unused_ms);
        bridge->judge.scoring = SCORING_BY_GATEWAY;
        bridge->judge.hosts_packages = true;
    }
    return &bridge->judge;
}

static enum adapter_kind dmoj_kind(const void *options)
{
    (void)options;
    return ADAPTER_GRADER;
}

static const char *dmoj_default_type(const void *options)
{
    return ((const struct dmoj_options *)options)->problems_dir ? STANDARD_IO_TYPE : REMOTE_TYPE;
}

static const struct setting_error *dmoj_check(const void *given)
{
    static const struct setting_error by_name = {
        "listen", "has a host's name in place of an IP address",
        "write 127.0.0.1 for judges on this machine, or 0.0.0.0 for any, and then the port"};
    static const struct setting_error no_key = {"certificate_file", "is of no use without its key",
                                                "set private_key_file too"};
    static const struct setting_error no_certificate = {
        "private_key_file", "is of no use without its certificate", "set certificate_file too"};
    const struct dmoj_options *options = given;
    struct socket_address socket;

    if (!options->tls.certificate != !options->tls.private_key)
        return options->tls.certificate ? &no_key : &no_certificate;
    return socket_address_parse(options->listen, &socket) ? NULL : &by_name;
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

    if (options->problems_dir) /* a package has its limits */
        return NULL;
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
    {"certificate_file", SETTING_FILE, OPTION(tls.certificate)},
    {"private_key_file", SETTING_FILE, OPTION(tls.private_key)},
    {"problems_dir", SETTING_PATH, OPTION(problems_dir)},
    {HOSTING_KEEP_UNUSED, OPTION(keep_unused_ms)},
    {0},
};

const struct adapter dmoj_adapter = {.name = "dmoj",
                                     .settings = settings,
                                     .options_size = sizeof(struct dmoj_options),
                                     .default_type = dmoj_default_type,
                                     .slots = MAX_JUDGES,
                                     .kind = dmoj_kind,
                                     .check = dmoj_check,
                                     .warn = dmoj_warn,
                                     .open = dmoj_open};
