#include "gateway/pool/attempt.h"

#include "gateway/pool/health.h"

static void stop_work(struct attempt *attempt)
{
    call_cancel(&attempt->running);
    timer_stop(attempt->deadline);
    if (attempt->slot)
        member_free_slot(attempt->member, attempt->slot);
    attempt->slot = NULL;
}

static void attempt_free(struct call *call)
{
    struct attempt *attempt = (struct attempt *)call;

    stop_work(attempt);
    timer_free(attempt->deadline);
    free(attempt);
}

static void finish(void *context, enum outcome outcome, const char *why)
{
    struct attempt *attempt = context;

    attempt->running = NULL;
    if (outcome == OUTCOME_DONE)
        health_note_result(attempt->member);
    attempt->done(attempt->context, outcome, why);
    attempt_free(&attempt->call);
}

void attempt_end(void *context, enum outcome outcome, const char *why)
{
    struct attempt *attempt = context;

    attempt->running = NULL;
    stop_work(attempt);
    if (outcome == OUTCOME_DONE && attempt->doubtful) {
        attempt->running = health_confirm(attempt->member, attempt->language, finish, attempt);
        return;
    }
    if (outcome == OUTCOME_BUSY)
        health_note_busy(attempt->member, why);
    else if (outcome == OUTCOME_FAILED)
        health_note_failure(attempt->member, attempt->language, attempt->job_id, why);
    finish(attempt, outcome, why);
}

static void on_deadline(void *context)
{
    struct attempt *attempt = context;
    struct error error;

    call_cancel(&attempt->running);
    error_set(&error, "timed out: no answer within %s",
              clock_format_duration(attempt->allowed_ms).text);
    attempt_end(attempt, OUTCOME_FAILED, error.text);
}

void attempt_allow(struct attempt *attempt, int64_t ms)
{
    int64_t configured_ms = attempt->member->config->timeout_ms;

    attempt->allowed_ms = configured_ms ? configured_ms : ms;
    timer_set(attempt->deadline, attempt->allowed_ms);
}

void attempt_hold(struct attempt *attempt)
{
    timer_stop(attempt->deadline);
}

void attempt_doubt(struct attempt *attempt)
{
    attempt->doubtful = true;
}

struct call *attempt_start(struct member *member, const char *language, const char *job_id,
                           attempt_fn *work, void *work_context, outcome_fn *done, void *context)
{
    struct attempt *attempt = xcalloc(1, sizeof *attempt);

    *attempt = (struct attempt){.call = {attempt_free},
                                .member = member,
                                .language = member_language(member, language),
                                .job_id = job_id,
                                .slot = member_take_slot(member, job_id),
                                .deadline = timer_new(member->setup->loop, on_deadline, attempt),
                                .done = done,
                                .context = context};
    attempt->running = work(work_context, attempt);
    return &attempt->call;
}
