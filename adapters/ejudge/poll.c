/* One request asks which of the pending runs have ended, however many they are. Each of those then
 * takes one more, for its report.
 *
 * An administrator who squeezes the run log renumbers the runs. So an id is only where to look: a
 * run is a ticket's if it has the marker, and a ticket whose run is not there is looked up again.
 */
#include <inttypes.h>

#include "adapters/ejudge/report.h"
#include "protocol/base/text.h"

/* A report that cannot be had is its ticket's trouble, and must not hold up the others. */
#define REPORT_TRIES 3

/* A ticket that needs a request of its own. */
struct ejudge_follow_up {
    struct ticket *ticket;
    const struct ejudge_run *run; /* which has ended; NULL if it has moved */
};

struct ejudge_poll {
    struct judge_call base;
    struct ticket *const *tickets;
    size_t ticket_count;
    bool *unfinished;

    struct run_list ended;
    struct ejudge_follow_up follow_ups[RUN_LIST_SIZE];
    size_t follow_up_count, next;
    struct report_parser *parser;
};

static void follow_up_next(struct ejudge_poll *poll);

static void poll_clear(void *context)
{
    report_parser_free(((struct ejudge_poll *)context)->parser);
}

static void mark_graded(struct ticket *ticket)
{
    json_object_object_del(ticket->notes, "tries");
    ticket->state = TICKET_GRADED;
}

static void give_up(struct ticket *ticket, const char *why)
{
    result_fail(&ticket->result, "ejudge gave no verdict for run %" PRId64 ": %s",
                runs_recall(ticket), why);
    mark_graded(ticket);
}

static void note_failed_try(struct ejudge_poll *poll, struct ticket *ticket, const char *why)
{
    int64_t tries = 0;

    json_member_int(ticket->notes, "tries", &tries);
    if (tries < REPORT_TRIES - 1)
        json_set_int(ticket->notes, "tries", tries + 1);
    else
        give_up(ticket, why);
    *poll->unfinished = false; /* the next try comes after a pause */
}

static void on_report_fetched(void *context, const struct http_answer *answer)
{
    struct ejudge_poll *poll = context;
    const struct ejudge_follow_up *follow_up = &poll->follow_ups[poll->next++];
    const struct ejudge_report *report = NULL;
    struct ejudge_reply reply = {.outcome = OUTCOME_DONE};

    if (answer->fault || answer->status / 100 != 2)
        reply = ejudge_receive(&poll->base, answer);
    else
        report = report_parser_finish(poll->parser, &reply.error);
    if (reply.outcome == OUTCOME_BUSY) {
        *poll->unfinished = false;
        judge_call_end(&poll->base, OUTCOME_BUSY, reply.error.text);
        return;
    }

    if (!report)
        error_prefix(&reply.error, "its report cannot be read");
    if (report && grade_run(follow_up->run, report, &follow_up->ticket->result, &reply.error))
        mark_graded(follow_up->ticket);
    else
        note_failed_try(poll, follow_up->ticket, reply.error.text);

    /* If ejudge has gone, the next list says so. */
    if (answer->fault == HTTP_FAULT_TRANSPORT || answer->retry_after_ms > 0)
        judge_call_end(&poll->base, OUTCOME_DONE, NULL);
    else
        follow_up_next(poll);
}

static void fetch_report(struct ejudge_poll *poll, const struct ejudge_run *run)
{
    char *action = xasprintf("judge/raw-report?run_id=%" PRId64, run->id);

    report_parser_free(poll->parser);
    poll->parser = report_parser_new();
    ejudge_send(&poll->base, action,
                (struct http_request){.sink = report_parser_feed,
                                      .sink_context = poll->parser,
                                      .max_answer_bytes = REPORT_BYTES},
                on_report_fetched);
    free(action);
}

static void on_run_looked_up(void *context, const struct http_answer *answer)
{
    struct ejudge_poll *poll = context;
    struct ticket *ticket = poll->follow_ups[poll->next++].ticket;
    struct run_list list;
    struct error error;
    enum outcome outcome = runs_receive(&poll->base, answer, &list, &error);

    if (outcome != OUTCOME_DONE) {
        *poll->unfinished = false;
        judge_call_end(&poll->base, outcome, error.text);
        return;
    }
    const struct ejudge_run *run = runs_find(&list, ticket);
    if (run)
        runs_remember(ticket, run->id);
    else
        give_up(ticket, "it has been removed");
    follow_up_next(poll);
}

static void follow_up_next(struct ejudge_poll *poll)
{
    const struct ejudge_follow_up *follow_up = &poll->follow_ups[poll->next];

    if (poll->next == poll->follow_up_count)
        judge_call_end(&poll->base, OUTCOME_DONE, NULL);
    else if (follow_up->run)
        fetch_report(poll, follow_up->run);
    else
        runs_request(&poll->base, runs_filter_marked(ticket_marker(follow_up->ticket)),
                     on_run_looked_up);
}

static const struct ejudge_run *find_ended(const struct run_list *ended, int64_t id)
{
    for (size_t i = 0; i < ended->count; i++) {
        const struct ejudge_status *status = ejudge_status_by_code(ended->runs[i].status);

        if (ended->runs[i].id == id && !(status && status->kind == STATUS_WAITING))
            return &ended->runs[i];
    }
    return NULL;
}

static void plan_follow_up(struct ejudge_poll *poll, struct ticket *ticket)
{
    int64_t id = runs_recall(ticket);
    const struct ejudge_run *run = find_ended(&poll->ended, id);
    struct error error;

    if (!run && id >= 0 && id < poll->ended.total)
        return;
    if (run && !text_equal(run->marker.text, ticket_marker(ticket).text))
        run = NULL;
    if (run && !grade_check(run, &error))
        give_up(ticket, error.text);
    else if (poll->follow_up_count < COUNT_OF(poll->follow_ups))
        poll->follow_ups[poll->follow_up_count++] = (struct ejudge_follow_up){ticket, run};
    else
        *poll->unfinished = true;
}

static void on_runs_listed(void *context, const struct http_answer *answer)
{
    struct ejudge_poll *poll = context;
    struct error error;
    enum outcome outcome = runs_receive(&poll->base, answer, &poll->ended, &error);

    if (outcome != OUTCOME_DONE) {
        judge_call_end(&poll->base, outcome, error.text);
        return;
    }
    for (size_t i = 0; i < poll->ticket_count; i++)
        plan_follow_up(poll, poll->tickets[i]);
    if (poll->ended.has_more && poll->follow_up_count > 0)
        *poll->unfinished = true;
    follow_up_next(poll);
}

static int compare_ids(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

struct call *ejudge_poll(struct judge *judge, struct ticket *const *tickets, size_t count,
                         bool *unfinished, outcome_fn *done, void *context)
{
    struct ejudge_poll *poll = ejudge_call_new(sizeof *poll, judge, done, context);
    int64_t *ids = xcalloc(count, sizeof *ids);

    poll->base.clear = poll_clear;
    poll->tickets = tickets;
    poll->ticket_count = count;
    poll->unfinished = unfinished;
    for (size_t i = 0; i < count; i++)
        ids[i] = MAX(runs_recall(tickets[i]), 0);
    qsort(ids, count, sizeof *ids, compare_ids);
    runs_request(&poll->base, runs_filter_ended(ids, count), on_runs_listed);
    free(ids);
    return &poll->base.call;
}
