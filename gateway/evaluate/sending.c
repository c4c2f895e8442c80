/* Gets a submission to the judge: its turn, `prepare`, the intent, and `submit`. */
#include "gateway/evaluate/grading_steps.h"
#include "gateway/pool/turns.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"

static void on_submitted(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;
    enum ticket_state state = grading->ticket.state;

    grading->step = NULL;
    grading_remove_folder(grading);
    if (outcome == OUTCOME_DONE && state == TICKET_GRADED) {
        grading_conclude(grading, true);
    } else if (outcome == OUTCOME_DONE && state == TICKET_PENDING) {
        watching_await_verdict(grading);
    } else if (outcome == OUTCOME_FAILED && state != TICKET_NEW && grading->bound_to) {
        log_warning("job %s may or may not have reached %s, and is looked for there: %s",
                    grading->attempt->job_id, grading->bound_to, why);
        grading->ticket.state = TICKET_IN_DOUBT;
        grading->mishap = xstrdup(why);
        member_heed_quiet(grading->member);
        watching_search(grading);
    } else {
        grading_start_over(grading);
        grading_finish(grading, outcome == OUTCOME_DONE ? OUTCOME_FAILED : outcome,
                       why ? why : "it neither took nor judged the submission");
    }
}

static void on_submit_overdue(void *context)
{
    struct grading *grading = context;
    struct error error;

    call_cancel(&grading->step);
    error_set(&error, "timed out: no answer within %s",
              clock_format_duration(grading->attempt->allowed_ms).text);
    on_submitted(grading, OUTCOME_FAILED, error.text);
}

static bool has_lost_turn(const struct grading *grading)
{
    int64_t began = grading->turn_began;

    return began && (clock_steady_ms() - began > TURN_PREPARE_MS ||
                     began < grading->member->setup->arbiter->rejoined_at);
}

static void submit(void *context)
{
    struct grading *grading = context;
    struct judge *backend = grading->member->backend;
    bool is_late = has_lost_turn(grading);
    struct error error;

    grading->step = NULL;
    if (is_late || member_quiet_ms(grading->member)) {
        grading_start_over(grading);
        grading_finish(grading, OUTCOME_BUSY,
                       is_late ? "the turn ran out" : "it wants to be left alone");
        return;
    }
    grading->folder = file_make_unique_folder(grading->job_folder, "call", &error);
    if (!grading->folder) {
        grading_start_over(grading);
        grading_finish(grading, OUTCOME_BUSY, error.text);
        return;
    }
    grading->ticket.folder = grading->folder;
    grading->attempt->overdue = on_submit_overdue;
    attempt_allow(grading->attempt, GRADING_TIMEOUT_MS);
    grading->step = backend->calls->submit(backend, &grading->ticket, on_submitted, grading);
}

static void on_prepared(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;

    grading->step = NULL;
    grading_forget_baton(grading);
    if (outcome != OUTCOME_DONE) {
        grading_start_over(grading);
        grading_finish(grading, outcome, why);
    } else if (grading->ticket.state == TICKET_GRADED) {
        grading_conclude(grading, false);
    } else if (grading->ticket.state == TICKET_PENDING) {
        watching_await_verdict(grading);
    } else {
        grading->ticket.state = TICKET_IN_DOUBT;
        attempt_hold(grading->attempt);
        grading->step = grading_keep_ticket(grading, submit);
        if (!grading->step)
            submit(grading);
    }
}

static void prepare(struct grading *grading)
{
    struct judge *backend = grading->member->backend;

    attempt_allow(grading->attempt, GRADING_TIMEOUT_MS);
    grading->step = backend->calls->prepare(backend, &grading->ticket, on_prepared, grading);
}

static void on_turn(void *context, const struct turn *turn)
{
    struct grading *grading = context;

    grading->step = NULL;
    if (!turn) {
        grading_withdraw(grading, "it takes no submissions for now");
        return;
    }
    grading->turn_began = turn->began;
    grading->ticket.previous = json_object_get(turn->previous);
    prepare(grading);
}

/* A problem's id means something else on each judge, so neither is left to a guess. */
static bool lacks_address(const struct grading *grading)
{
    const struct demand *demand = grading->demand;
    const struct judge_calls *calls = grading->member->backend->calls;

    return (calls->prepare || calls->readiness) && text_equal(demand->problem_type, REMOTE_TYPE) &&
           !(demand->judge && demand->problem);
}

void sending_start(struct grading *grading)
{
    const struct judge_calls *calls = grading->member->backend->calls;

    grading_start_over(grading);
    if (lacks_address(grading))
        grading_finish(
            grading, OUTCOME_UNFIT,
            "the problem needs {\"remote\": {\"judge\": NAME, \"problem\": ID}} in its version's "
            "props or in its config");
    else if (!calls->prepare)
        submit(grading);
    else if (grading_takes_turns(grading))
        grading->step =
            turns_wait(grading->member->turns, grading->attempt->job_id, on_turn, grading);
    else
        prepare(grading);
}
