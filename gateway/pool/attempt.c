#include "gateway/pool/attempt.h"

#include "gateway/pool/checkup.h"
#include "gateway/pool/health.h"

static void stop_work(struct attempt *attempt)
{
    call_cancel(&attempt->running);
    timer_stop(attempt->deadline);
    attempt->member->starting -= attempt->slot && !attempt->allowed_ms;
    attempt->member->watching -= attempt->slot && attempt->only_watches;
    slot_free(attempt->slot);
    attempt->slot = NULL;
    member_heed_quiet(attempt->member);
}

static void attempt_free(struct call *call)
{
    struct attempt *attempt = (struct attempt *)call;

    stop_work(attempt);
    attempt->member->attempts--;
    member_changed(attempt->member, false);
    timer_free(attempt->deadline);
    free(attempt);
}

/* The work's call is over. */
static void leave_backend(struct attempt *attempt)
{
    attempt->running = NULL;
    attempt->slot->outlasts_attempt = false;
    stop_work(attempt);
}

static void finish(void *context, enum outcome outcome, const char *why)
{
    struct attempt *attempt = context;

    attempt->running = NULL;
    if (outcome == OUTCOME_DONE)
        health_note_result(attempt->member);
    attempt->listener.done(attempt->listener.context, outcome, why);
    attempt_free(&attempt->call);
}

void attempt_end(void *context, enum outcome outcome, const char *why)
{
    struct attempt *attempt = context;

    leave_backend(attempt);
    if (outcome == OUTCOME_DONE && attempt->doubtful) {
        attempt->running = checkup_confirm(attempt->member, attempt->language, finish, attempt);
        return;
    }
    if (outcome == OUTCOME_BUSY)
        health_note_busy(attempt->member, why);
    else if (outcome == OUTCOME_FAILED)
        health_note_failure(attempt->member, attempt->language, attempt->job_id, why);
    finish(attempt, outcome, why);
}

void attempt_conclude(struct attempt *attempt)
{
    leave_backend(attempt);
    attempt->listener.done(attempt->listener.context, OUTCOME_DONE, NULL);
    attempt_free(&attempt->call);
}

void attempt_withdraw(struct attempt *attempt, const char *why)
{
    leave_backend(attempt);
    attempt->listener.withdrawn(attempt->listener.context, why);
    attempt_free(&attempt->call);
}

static void on_deadline(void *context)
{
    struct attempt *attempt = context;
    struct error error;

    if (attempt->overdue) {
        attempt->overdue(attempt->running);
        return;
    }
    call_cancel(&attempt->running);
    error_set(&error, "timed out: no answer within %s",
              clock_format_duration(attempt->allowed_ms).text);
    attempt_end(attempt, OUTCOME_FAILED, error.text);
}

void attempt_allow(struct attempt *attempt, int64_t ms)
{
    struct member *member = attempt->member;

    if (!attempt->allowed_ms) {
        member->starting--;
        member_changed(member, false);
    }
    attempt->allowed_ms = member->config->timeout_ms ? member->config->timeout_ms : ms;
    timer_set(attempt->deadline, attempt->allowed_ms);
}

void attempt_hold(struct attempt *attempt)
{
    timer_stop(attempt->deadline);
}

void attempt_watch(struct attempt *attempt)
{
    attempt->member->watching += !attempt->only_watches;
    attempt->only_watches = true;
    member_changed(attempt->member, false);
}

void attempt_doubt(struct attempt *attempt)
{
    attempt->doubtful = true;
}

struct attempt *attempt_start(struct slot *slot, const char *language, attempt_fn *work,
                              void *work_context, struct attempt_listener listener)
{
    struct attempt *attempt = xcalloc(1, sizeof *attempt);
    struct member *member = slot->member;

    *attempt = (struct attempt){.call = {attempt_free},
                                .member = member,
                                .language = member_language(member, language),
                                .job_id = slot->request.job_id,
                                .slot = slot,
                                .deadline = timer_new(member->setup->loop, on_deadline, attempt),
                                .listener = listener};
    member->attempts++;
    member->starting++;
    attempt->running = work(work_context, attempt);
    return attempt;
}
