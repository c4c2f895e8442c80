/* An attempt starts its work in the slot that it is given. When the work ends, the slot is freed,
 * the backend's health hears of the outcome, and then the attempt's owner does.
 *
 * When something goes wrong:
 * - Work that passes its deadline is cancelled, and has failed.
 * - A result that a broken backend would give too waits for a probe, and fails if that does. */
#include "gateway/pool/attempt.h"

#include <utlist.h>

#include "gateway/pool/deadline.h"

static void stop_work(struct attempt *attempt)
{
    call_cancel(&attempt->running);
    attempt_hold(attempt);
    slot_free(attempt->slot);
    attempt->slot = NULL;
    slots_heed_quiet(backend_slots(attempt->backend));
}

static void attempt_free(struct call *call)
{
    struct attempt *attempt = (struct attempt *)call;

    stop_work(attempt);
    DL_DELETE(*backend_attempt_list(attempt->backend), attempt);
    backend_add_attempts(attempt->backend, -1);
    deadline_free(attempt->deadline);
    free(attempt);
}

/* The work's call is over. */
static void leave_backend(struct attempt *attempt)
{
    attempt->running = NULL;
    slot_set_stored(attempt->slot, false);
    stop_work(attempt);
}

static void report_outcome(void *context, enum outcome outcome, const char *why)
{
    struct attempt *attempt = context;

    attempt->running = NULL;
    if (outcome == OUTCOME_DONE)
        health_note_result(backend_health(attempt->backend), attempt->began);
    attempt->done(attempt->context, outcome, why);
    attempt_free(&attempt->call);
}

void attempt_end(void *context, enum outcome outcome, const char *why)
{
    struct attempt *attempt = context;
    struct health *health = backend_health(attempt->backend);

    leave_backend(attempt);
    if (outcome == OUTCOME_DONE && attempt->is_doubtful) {
        attempt->running = health_confirm(health, attempt->language, report_outcome, attempt);
        return;
    }
    if (outcome == OUTCOME_BUSY)
        health_note_busy(health, why);
    else if (outcome == OUTCOME_FAILED)
        health_note_failure(health,
                            (struct failed_call){attempt->job_id, attempt->language, attempt->began,
                                                 attempt->is_job_to_blame},
                            why);
    report_outcome(attempt, outcome, why);
}

void attempt_fail_blamelessly(struct attempt *attempt, const char *why)
{
    leave_backend(attempt);
    attempt->is_blameless = true;
    health_note_partial_fault(backend_health(attempt->backend), why);
    report_outcome(attempt, OUTCOME_FAILED, why);
}

void attempt_conclude(struct attempt *attempt)
{
    leave_backend(attempt);
    attempt->done(attempt->context, OUTCOME_DONE, NULL);
    attempt_free(&attempt->call);
}

void attempt_withdraw(struct attempt *attempt, const char *why)
{
    leave_backend(attempt);
    attempt->withdrawn(attempt->context, why);
    attempt_free(&attempt->call);
}

static void on_attempt_overdue(void *context)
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
    int64_t timeout_ms = backend_config(attempt->backend)->timeout_ms;

    slot_advance(attempt->slot, SLOT_RUNNING);
    attempt->allowed_ms = timeout_ms ? timeout_ms : ms;
    attempt->heard_at = clock_steady_ms();
    deadline_set(attempt->deadline, attempt->allowed_ms);
}

void attempt_hold(struct attempt *attempt)
{
    attempt->heard_at = 0;
    deadline_stop(attempt->deadline);
}

void attempt_watch(struct attempt *attempt)
{
    attempt->only_watches = true;
    slot_advance(attempt->slot, SLOT_WATCHING);
}

void attempt_doubt(struct attempt *attempt)
{
    attempt->is_doubtful = true;
}

struct attempt *attempt_start(const struct attempt_setup *setup)
{
    struct attempt *attempt = xcalloc(1, sizeof *attempt);
    struct loop *loop = backend_context(setup->backend)->loop;

    *attempt = (struct attempt){.call = {attempt_free},
                                .backend = setup->backend,
                                .language = backend_language(setup->backend, setup->language),
                                .job_id = setup->job_id,
                                .slot = setup->slot,
                                .is_suspect = slot_kind(setup->slot) == SLOT_SUSPECT ||
                                              slot_kind(setup->slot) == SLOT_ALONE,
                                .began = clock_steady_ms(),
                                .is_job_to_blame = setup->is_job_to_blame,
                                .deadline = deadline_new(loop, on_attempt_overdue, attempt),
                                .done = setup->done,
                                .withdrawn = setup->withdrawn,
                                .context = setup->context};
    DL_APPEND(*backend_attempt_list(setup->backend), attempt);
    backend_add_attempts(setup->backend, 1);
    attempt->running = setup->start(setup->context, attempt);
    return attempt;
}
