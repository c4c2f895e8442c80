#include "adapters/dmoj/judge.h"

#include <assert.h>
#include <inttypes.h>
#include <strings.h>

#include "protocol/base/log.h"
#include "protocol/base/text.h"

#define PINGS_PER_SILENCE 9
#define SHUN_MS MINUTE_MS

const struct frame_limits judge_frame_limits = {
    .packed_bytes = 8 * MIB, .inflated_bytes = 16 * MIB, .values = 160000};

static void ping(void *context)
{
    struct judge *judge = context;
    json_object *packet = packet_new("ping");

    json_set_int(packet, "when", ++judge->pings); /* the judge only echoes it */
    channel_send(judge->channel, packet);
    timer_set(judge->pinger, judge->bridge->options->silence_timeout_ms / PINGS_PER_SILENCE);
}

/* An idle judge does not answer `terminate-submission`, and dies if asked what it is running. But
 * it reads on only once the work has stopped, so the answer to a later ping says that it is free.
 */
static void stop_work(struct judge *judge)
{
    channel_send(judge->channel, packet_new("terminate-submission"));
    ping(judge);
    judge->awaited_ping = judge->pings;
}

static void hang_up(struct judge *judge)
{
    channel_free(judge->channel);
    json_object_put(judge->executors);
    json_object_put(judge->problems);
    json_object_put(judge->case_counts);
    timer_stop(judge->pinger);
    text_replace(&judge->twin, NULL);
    judge->channel = NULL;
    judge->executors = judge->problems = judge->case_counts = NULL;
    judge->follower = NULL;
}

static void on_lost(void *context, const char *why)
{
    struct judge *judge = context;
    struct follower *follower = judge->follower;

    log_warning("backend %s: judge %s is gone: %s", judge->bridge->setup->name, judge->account->id,
                why);
    text_replace(&judge->absence, why);
    hang_up(judge);
    bridge_changed(judge->bridge);
    if (follower)
        follower->lost(follower, why);
}

/* Each item is an id and a time of change. */
static bool learn_problems(struct judge *judge, json_object *packet, struct error *error)
{
    json_object *list = json_member(packet, "problems", json_type_array);

    if (!list)
        return error_set(error, "it sent no list of problems");
    json_object *problems = json_new_object();

    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        json_object *id =
            json_object_is_type(item, json_type_array) ? json_object_array_get_idx(item, 0) : NULL;

        if (!json_object_is_type(id, json_type_string)) {
            json_object_put(problems);
            return error_set(error, "it listed a problem without an id");
        }
        json_set_int(problems, json_object_get_string(id), 0);
    }
    json_object_put(judge->problems);
    judge->problems = problems;
    /* It lists them whenever a file has changed, and the times do not show which. */
    json_object_put(judge->case_counts);
    judge->case_counts = json_new_object();
    return true;
}

static void note_ping_response(struct judge *judge, json_object *packet)
{
    int64_t answered;

    if (judge->awaited_ping && json_member_int(packet, "when", &answered) &&
        answered >= judge->awaited_ping) {
        judge->awaited_ping = 0;
        bridge_changed(judge->bridge);
    }
}

static bool is_followed(const struct judge *judge, json_object *packet)
{
    int64_t id;

    return judge->follower && json_member_int(packet, "submission-id", &id) &&
           id == judge->follower->submission_id;
}

static void on_packet(void *context, json_object *packet)
{
    struct judge *judge = context;
    struct error error;

    if (packet_is(packet, "ping-response")) {
        note_ping_response(judge, packet);
    } else if (packet_is(packet, "supported-problems")) {
        if (learn_problems(judge, packet, &error))
            bridge_changed(judge->bridge);
        else
            on_lost(judge, error.text);
    } else if (is_followed(judge, packet)) {
        judge->follower->received(judge->follower, packet);
    }
}

/* Were the newer connection to win, two machines with one id would cut each other off for ever. If
 * the older one is left from before a reboot, a ping ends it, and the judge dials again. */
static bool refuse_twin(struct judge *judge, const char *peer, struct error *error)
{
    text_replace(&judge->twin, peer);
    ping(judge);
    return error_set(error, "it is connected already");
}

bool judge_welcome(struct judge *judge, struct channel *channel, json_object *handshake,
                   const char *peer, struct error *error)
{
    json_object *executors = json_member(handshake, "executors", json_type_object);
    struct bridge *bridge = judge->bridge;

    if (judge_is_connected(judge))
        return refuse_twin(judge, peer, error);
    if (!executors)
        return error_set(error, "it sent no list of executors");
    if (!learn_problems(judge, handshake, error))
        return false;
    judge->executors = json_object_get(executors);
    judge->channel = channel;
    channel_hand_over(channel,
                      (struct channel_owner){on_packet, on_lost, judge, &judge_frame_limits,
                                             bridge->options->silence_timeout_ms});
    channel_send(channel, packet_new("handshake-success"));
    stop_work(judge); /* it may still be at a submission from an earlier connection */
    log_info("backend %s: judge %s has connected from %s, with %d problems and %d executors",
             bridge->setup->name, judge->account->id, peer,
             json_object_object_length(judge->problems), json_object_object_length(executors));
    bridge_changed(bridge);
    return true;
}

bool judge_is_connected(const struct judge *judge)
{
    return judge->channel != NULL;
}

bool judge_is_free(const struct judge *judge)
{
    return judge_is_connected(judge) && !judge->follower && !judge->awaited_ping;
}

bool judge_has_problem(const struct judge *judge, const char *problem)
{
    return json_has(judge->problems, problem);
}

const char *judge_executor(const struct judge *judge, const char *key)
{
    if (!judge_is_connected(judge))
        return NULL;
    json_object_object_foreach (judge->executors, spelling, runtimes) {
        (void)runtimes;
        if (strcasecmp(spelling, key) == 0)
            return spelling;
    }
    return NULL;
}

void judge_shun(struct judge *judge, const char *problem)
{
    if (judge_has_problem(judge, problem))
        json_set_int(judge->problems, problem, clock_steady_ms() + SHUN_MS);
}

bool judge_is_shunned(const struct judge *judge, const char *problem)
{
    int64_t until;

    return json_member_int(judge->problems, problem, &until) && clock_steady_ms() < until;
}

bool judge_check_case_count(struct judge *judge, const char *problem, size_t count,
                            struct error *error)
{
    const struct bridge *bridge = judge->bridge;

    for (size_t i = 0; i < bridge->judge_count; i++) {
        const struct judge *witness = &bridge->judges[i];
        int64_t shown;

        if (json_member_int(witness->case_counts, problem, &shown) && (int64_t)count < shown)
            return error_set(error,
                             "it ended after %zu of the %" PRId64 " cases that judge %s has shown "
                             "for %s; if the problem has changed, send that judge SIGUSR2",
                             count, shown, witness->account->id, problem);
    }
    json_set_int(judge->case_counts, problem, (int64_t)count);
    return true;
}

void judge_assign(struct judge *judge, json_object *request, struct follower *follower)
{
    assert(judge_is_free(judge));
    judge->follower = follower;
    json_set_int(request, "submission-id", follower->submission_id);
    channel_send(judge->channel, request);
}

void judge_release(struct judge *judge, bool has_finished)
{
    judge->follower = NULL;
    if (has_finished)
        bridge_changed(judge->bridge);
    else
        stop_work(judge);
}

void judge_init(struct judge *judge, struct bridge *bridge, const struct dmoj_account *account)
{
    *judge = (struct judge){.bridge = bridge,
                            .account = account,
                            .pinger = timer_new(bridge->setup->loop, ping, judge)};
}

void judge_destroy(struct judge *judge)
{
    hang_up(judge);
    timer_free(judge->pinger);
    free(judge->absence);
}
