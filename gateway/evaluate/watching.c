/* Follows a submission that the judge has, or may have, until its verdict or its timeout. */
#include "gateway/evaluate/grading_steps.h"
#include "gateway/pool/health.h"
#include "gateway/pool/poller.h"

/* The ticket stays, so the Server's next delivery looks at the same submission. */
static void give_up(void *context)
{
    struct grading *grading = context;
    const struct member *member = grading->member;
    bool is_troubled = member->last_error_at > clock_wall_ms() - grading->attempt->allowed_ms;

    call_cancel(&grading->step);
    if (grading->ticket.state != TICKET_GRADED)
        result_fail(
            &grading->ticket.result, "timed out: %s %s after %s%s%s", member->config->name,
            grading->ticket.state == TICKET_PENDING ? "has the submission, but has given no verdict"
                                                    : "cannot tell whether it has the submission",
            clock_format_duration(grading->attempt->allowed_ms).text,
            is_troubled ? "; its last error: " : "", is_troubled ? member->last_error.text : "");
    grading_conclude(grading, false);
}

static void start_watching(struct grading *grading, void (*overdue)(void *grading))
{
    attempt_watch(grading->attempt);
    grading->attempt->overdue = overdue;
    attempt_allow(grading->attempt, GRADING_TIMEOUT_MS);
}

/* Were each timeout to cancel a poll, a stream of them would keep every verdict from coming. */
static void on_verdict_overdue(void *context)
{
    struct grading *grading = context;

    if (!poller_wind_up(grading->step)) {
        give_up(grading);
        return;
    }
    log_debug("job %s is overdue, and waits for the poll under way", grading->attempt->job_id);
    start_watching(grading, give_up);
}

static void on_watched(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;

    (void)outcome;
    (void)why;
    grading->step = NULL;
    if (grading->ticket.state == TICKET_GRADED)
        grading_conclude(grading, true);
    else
        give_up(grading);
}

void watching_await_verdict(struct grading *grading)
{
    grading_keep_ticket(grading, NULL);
    grading_pass_turn(grading);
    start_watching(grading, on_verdict_overdue);
    grading->step = poller_watch(grading->member->poller, &grading->ticket, on_watched, grading);
}

static void on_searched(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;
    struct ticket *ticket = &grading->ticket;

    grading->step = NULL;
    health_note_inquiry(grading->member, outcome, why);
    if (ticket->state == TICKET_GRADED) {
        grading_conclude(grading, true);
    } else if (ticket->state == TICKET_PENDING) {
        watching_await_verdict(grading);
    } else if (outcome != OUTCOME_DONE || ticket->state == TICKET_IN_DOUBT) {
        ticket->state = TICKET_IN_DOUBT;
        timer_set(grading->pause, member_poll_pause_ms(grading->member));
    } else {
        grading_start_over(grading);
        if (grading->mishap)
            grading_finish(grading, OUTCOME_FAILED, grading->mishap);
        else
            grading_withdraw(grading, "it did not get the submission");
    }
}

void watching_search(struct grading *grading)
{
    struct judge *backend = grading->member->backend;

    if (!grading->attempt->only_watches)
        start_watching(grading, give_up);
    if (member_may_be_asked(grading->member))
        grading->step = backend->calls->find(backend, &grading->ticket, on_searched, grading);
    else
        timer_set(grading->pause, SECOND_MS);
}
