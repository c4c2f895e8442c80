#include "adapters/dmoj/machine.h"

#include <assert.h>
#include <inttypes.h>
#include <strings.h>

#include "protocol/base/log.h"
#include "protocol/base/text.h"

#define PINGS_PER_SILENCE 9
#define AVOID_MS MINUTE_MS

const struct frame_limits machine_frame_limits = {
    .packed_bytes = 8 * MIB, .inflated_bytes = 16 * MIB, .values = 160000};

size_t bridge_count_connected(const struct bridge *bridge)
{
    size_t count = 0;

    for (size_t i = 0; i < bridge->machine_count; i++)
        count += machine_is_connected(&bridge->machines[i]);
    return count;
}

/* A judge has come, gone or become free, or has other problems now. */
static void bridge_changed(struct bridge *bridge)
{
    if (bridge->all_present && bridge_count_connected(bridge) == bridge->machine_count)
        timer_set(bridge->all_present, 0);
    if (bridge->setup->changed)
        bridge->setup->changed(bridge->setup->context);
}

static void ping(void *context)
{
    struct machine *machine = context;
    json_object *packet = packet_new("ping");

    json_set_int(packet, "when", ++machine->pings); /* the judge only echoes it */
    channel_send(machine->channel, packet);
    timer_set(machine->pinger, machine->bridge->options->silence_timeout_ms / PINGS_PER_SILENCE);
}

/* An idle judge does not answer `terminate-submission`, and dies if asked what it is running. But
 * it reads on only once the work has stopped, so the answer to a later ping says that it is free.
 */
static void stop_work(struct machine *machine)
{
    channel_send(machine->channel, packet_new("terminate-submission"));
    ping(machine);
    machine->awaited_ping = machine->pings;
}

static void hang_up(struct machine *machine)
{
    channel_free(machine->channel);
    json_object_put(machine->executors);
    json_object_put(machine->problems);
    json_object_put(machine->case_counts);
    timer_stop(machine->pinger);
    text_replace(&machine->duplicate, NULL);
    machine->channel = NULL;
    machine->executors = machine->problems = machine->case_counts = NULL;
    machine->handler = NULL;
}

static void on_machine_lost(void *context, const char *why)
{
    struct machine *machine = context;
    struct submission_handler *handler = machine->handler;

    log_warning("backend %s: judge %s is gone: %s", machine->bridge->setup->name,
                machine->account->id, why);
    text_replace(&machine->absence, why);
    hang_up(machine);
    bridge_changed(machine->bridge);
    if (handler)
        handler->lost(handler, why);
}

/* Each item is an id and a time of change. */
static bool learn_problems(struct machine *machine, json_object *packet, struct error *error)
{
    json_object *list = json_member(packet, "problems", json_type_array);

    if (!list)
        return error_set(error, "it sent no list of problems");
    json_object *problems = json_new_object();
    json_object *never = allocated(json_object_new_int64(0)); /* one for all, as they may be many */

    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        json_object *id =
            json_object_is_type(item, json_type_array) ? json_object_array_get_idx(item, 0) : NULL;

        if (!json_object_is_type(id, json_type_string)) {
            json_object_put(problems);
            json_object_put(never);
            return error_set(error, "it listed a problem without an id");
        }
        json_set(problems, json_object_get_string(id), json_object_get(never));
    }
    json_object_put(never);
    json_object_put(machine->problems);
    machine->problems = problems;
    /* It lists them whenever a file has changed, and the times do not show which. */
    json_object_put(machine->case_counts);
    machine->case_counts = json_new_object();
    return true;
}

static void note_ping_response(struct machine *machine, json_object *packet)
{
    int64_t answered;

    if (machine->awaited_ping && json_member_int(packet, "when", &answered) &&
        answered >= machine->awaited_ping) {
        machine->awaited_ping = 0;
        bridge_changed(machine->bridge);
    }
}

static bool is_for_handler(const struct machine *machine, json_object *packet)
{
    int64_t id;

    return machine->handler && json_member_int(packet, "submission-id", &id) &&
           id == machine->handler->submission_id;
}

static void on_machine_packet(void *context, json_object *packet)
{
    struct machine *machine = context;
    struct error error;

    if (packet_is(packet, "ping-response")) {
        note_ping_response(machine, packet);
    } else if (packet_is(packet, "supported-problems")) {
        if (learn_problems(machine, packet, &error))
            bridge_changed(machine->bridge);
        else
            on_machine_lost(machine, error.text);
    } else if (is_for_handler(machine, packet)) {
        machine->handler->received(machine->handler, packet);
    }
}

/* Were the newer connection to win, two machines with one id would cut each other off for ever. If
 * the older one is left from before a reboot, a ping ends it, and the judge dials again. */
static bool refuse_duplicate(struct machine *machine, const char *peer, struct error *error)
{
    text_replace(&machine->duplicate, peer);
    ping(machine);
    return error_set(error, "it is connected already");
}

bool machine_accept(struct machine *machine, struct channel *channel, json_object *handshake,
                    const char *peer, struct error *error)
{
    json_object *executors = json_member(handshake, "executors", json_type_object);
    struct bridge *bridge = machine->bridge;

    if (machine_is_connected(machine))
        return refuse_duplicate(machine, peer, error);
    if (!executors)
        return error_set(error, "it sent no list of executors");
    if (!learn_problems(machine, handshake, error))
        return false;
    machine->executors = json_object_get(executors);
    machine->channel = channel;
    channel_hand_over(channel, (struct channel_owner){on_machine_packet, on_machine_lost, machine,
                                                      &machine_frame_limits,
                                                      bridge->options->silence_timeout_ms});
    channel_send(channel, packet_new("handshake-success"));
    stop_work(machine); /* it may still be at a submission from an earlier connection */
    log_info("backend %s: judge %s has connected from %s, with %d problems and %d executors",
             bridge->setup->name, machine->account->id, peer,
             json_object_object_length(machine->problems), json_object_object_length(executors));
    bridge_changed(bridge);
    return true;
}

bool machine_is_connected(const struct machine *machine)
{
    return machine->channel != NULL;
}

bool machine_is_free(const struct machine *machine)
{
    return machine_is_connected(machine) && !machine->handler && !machine->awaited_ping;
}

bool machine_has_problem(const struct machine *machine, const char *problem)
{
    return json_has(machine->problems, problem);
}

const char *machine_executor(const struct machine *machine, const char *key)
{
    if (!machine_is_connected(machine))
        return NULL;
    json_object_object_foreach (machine->executors, spelling, runtimes) {
        (void)runtimes;
        if (strcasecmp(spelling, key) == 0)
            return spelling;
    }
    return NULL;
}

void machine_note_failure(struct machine *machine, const char *problem)
{
    if (machine_has_problem(machine, problem))
        json_set_int(machine->problems, problem, clock_steady_ms() + AVOID_MS);
}

void machine_forget_failure(struct machine *machine, const char *problem)
{
    if (machine_has_problem(machine, problem))
        json_set_int(machine->problems, problem, 0);
}

bool machine_failed_lately(const struct machine *machine, const char *problem)
{
    int64_t until;

    return json_member_int(machine->problems, problem, &until) && clock_steady_ms() < until;
}

bool machine_check_case_count(struct machine *machine, const char *problem, size_t count,
                              struct error *error)
{
    const struct bridge *bridge = machine->bridge;

    for (size_t i = 0; i < bridge->machine_count; i++) {
        const struct machine *other = &bridge->machines[i];
        int64_t shown;

        if (json_member_int(other->case_counts, problem, &shown) && (int64_t)count < shown)
            return error_set(error,
                             "it ended after %zu of the %" PRId64 " cases that judge %s has shown "
                             "for %s; if the problem has changed, send that judge SIGUSR2",
                             count, shown, other->account->id, problem);
    }
    json_set_int(machine->case_counts, problem, (int64_t)count);
    return true;
}

void machine_assign(struct machine *machine, json_object *request,
                    struct submission_handler *handler)
{
    assert(machine_is_free(machine));
    machine->handler = handler;
    json_set_int(request, "submission-id", handler->submission_id);
    channel_send(machine->channel, request);
}

void machine_release(struct machine *machine, bool has_finished)
{
    machine->handler = NULL;
    if (has_finished)
        bridge_changed(machine->bridge);
    else
        stop_work(machine);
}

void machine_init(struct machine *machine, struct bridge *bridge,
                  const struct dmoj_account *account)
{
    *machine = (struct machine){.bridge = bridge,
                                .account = account,
                                .pinger = timer_new(bridge->setup->loop, ping, machine)};
}

void machine_destroy(struct machine *machine)
{
    hang_up(machine);
    timer_free(machine->pinger);
    free(machine->absence);
}
