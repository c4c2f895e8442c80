#include "protocol/runner/leases.h"

#include <assert.h>
#include <sys/param.h>

#include "protocol/base/clock.h"
#include "protocol/base/text.h"

#define BATCH_SIZE 512
#define LANE_COUNT 16 /* requests at once */

/* Carries one request after another, each for a stretch of the leases. */
struct lane {
    struct lease_round *round;
    struct call *call;
    size_t first;
    size_t end;
};

struct lease_round {
    struct call call;
    struct session *session;
    enum lease_action action;
    int64_t lease_ms;
    struct string_list texts; /* owns the ids and tokens */
    struct lease_answer *items;
    size_t count;
    size_t next; /* the first lease that has not been asked about */
    bool batched;
    struct lane lanes[LANE_COUNT];
    int64_t retry_after_ms;
    leases_done_fn *done;
    void *context;
};

static void round_free(struct call *call)
{
    struct lease_round *round = (struct lease_round *)call;

    for (size_t i = 0; i < LANE_COUNT; i++)
        call_cancel(&round->lanes[i].call);
    string_list_clear(&round->texts);
    free(round->items);
    free(round);
}

static void advance(struct lease_round *round);

static void on_lease_answered(void *context, const struct reply *reply)
{
    struct lane *lane = context;
    struct lease_round *round = lane->round;
    enum lease_fate *fate = &round->items[lane->first].fate;

    lane->call = NULL;
    round->items[lane->first].granted_ms = runner_granted_ms(reply->body, reply);
    if (reply->kind == REPLY_OK)
        *fate = LEASE_DONE;
    else if (reply->kind == REPLY_LEASE_LOST)
        *fate = LEASE_LOST;
    else if (reply->kind == REPLY_MISSING)
        *fate = LEASE_NOT_RELEASABLE;
    round->retry_after_ms = MAX(round->retry_after_ms, reply->retry_after_ms);
    advance(round);
}

static void read_batch_result(struct lane *lane, json_object *result, const struct reply *reply)
{
    const char *job_id = json_member_string(result, "jobId");
    const char *code = json_member_string(result, "code");

    for (size_t i = lane->first; i < lane->end; i++) {
        struct lease_answer *item = &lane->round->items[i];

        if (!text_equal(item->lease.job_id, job_id))
            continue;
        item->granted_ms = runner_granted_ms(result, reply);
        if (!code || code_means_lease_lost(code))
            item->fate = code ? LEASE_LOST : LEASE_DONE;
        return;
    }
}

static void on_batch_answered(void *context, const struct reply *reply)
{
    struct lane *lane = context;
    struct lease_round *round = lane->round;
    json_object *results = json_member(reply->body, "results", json_type_array);

    lane->call = NULL;
    if (reply->kind == REPLY_OK && results) {
        for (size_t i = 0; i < json_object_array_length(results); i++)
            read_batch_result(lane, json_object_array_get_idx(results, i), reply);
    } else if (reply->status == 404 || reply->status == 405) {
        /* Even a proxy's 404 will do: single calls are right on every Server. */
        session_note_no_batches(round->session);
        round->batched = false;
        round->next = lane->first;
    }
    round->retry_after_ms = MAX(round->retry_after_ms, reply->retry_after_ms);
    advance(round);
}

static struct call *send_batch(struct lane *lane)
{
    struct lease_round *round = lane->round;
    bool renewing = round->action == LEASES_RENEW;
    json_object *jobs = json_new_array();
    struct server_request request = {
        .path = renewing ? "/runner/jobs/leases" : "/runner/jobs/releases",
        .body = json_new_object(),
        .promised = "results",
        .may_be_missing = true,
    };

    for (size_t i = lane->first; i < lane->end; i++) {
        json_object *job = json_new_object();

        json_set_string(job, "jobId", round->items[i].lease.job_id);
        json_set_string(job, "leaseToken", round->items[i].lease.token);
        json_append(jobs, job);
    }
    json_set(request.body, "jobs", jobs);
    if (renewing)
        json_set_int(request.body, "leaseSeconds", round->lease_ms / SECOND_MS);
    return session_send(round->session, &request, on_batch_answered, lane);
}

static struct call *send_single(struct lane *lane)
{
    struct lease_round *round = lane->round;
    struct lease lease = round->items[lane->first].lease;

    return round->action == LEASES_RENEW
               ? runner_renew(round->session, lease, round->lease_ms, on_lease_answered, lane)
               : runner_release(round->session, lease, on_lease_answered, lane);
}

/* Gives work to the idle lanes, and says whether any lane is at work. Batches go one at a time, so
 * that the first can find out whether the Server has them. */
static bool fill_lanes(struct lease_round *round)
{
    bool working = false;

    for (size_t i = 0; i < (round->batched ? 1 : LANE_COUNT); i++) {
        struct lane *lane = &round->lanes[i];

        if (!lane->call && round->next < round->count) {
            lane->round = round;
            lane->first = round->next;
            lane->end = MIN(lane->first + (round->batched ? BATCH_SIZE : 1), round->count);
            round->next = lane->end;
            lane->call = round->batched ? send_batch(lane) : send_single(lane);
        }
        working |= lane->call != NULL;
    }
    return working;
}

static void advance(struct lease_round *round)
{
    if (fill_lanes(round))
        return;
    round->done(round->context,
                &(struct leases_answer){round->items, round->count, round->retry_after_ms});
    round_free(&round->call);
}

struct call *leases_send(struct session *session, enum lease_action action,
                         const struct lease *leases, size_t count, int64_t lease_ms,
                         leases_done_fn *done, void *context)
{
    struct lease_round *round = xcalloc(1, sizeof *round);

    assert(count > 0);
    *round = (struct lease_round){.call = {round_free},
                                  .session = session,
                                  .action = action,
                                  .lease_ms = lease_ms,
                                  .items = xcalloc(count, sizeof *round->items),
                                  .count = count,
                                  .batched = session_may_batch(session),
                                  .done = done,
                                  .context = context};
    for (size_t i = 0; i < count; i++) {
        string_list_add(&round->texts, leases[i].job_id);
        string_list_add(&round->texts, leases[i].token);
        round->items[i].lease =
            (struct lease){round->texts.items[2 * i], round->texts.items[2 * i + 1]};
    }
    fill_lanes(round);
    return &round->call;
}
