/* A new ticket waits for its turn, if the judge needs turns. The adapter prepares it, the intent to
 * submit is saved, and only then is it submitted. The backend's poller then watches it until it is
 * graded. A grader that stores nothing is simply called, and answers with the verdict.
 *
 * When something goes wrong:
 * - A compilation error from a grader that stores nothing is checked with a good source.
 * - A submit with no clear answer leaves the ticket in doubt. The judge is searched, and the
 *   submission is sent again only if it is surely not there.
 * - After a restart, the saved ticket says which of these steps to go on from.
 * - A verdict that does not come in time is a failure. The ticket stays, so the Server's next
 *   delivery looks at the same submission. */
#include "gateway/evaluate/grader_attempt.h"

#include "gateway/evaluate/compiler_check.h"
#include "gateway/pool/poller.h"
#include "gateway/pool/turns.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"
#include "protocol/base/worker.h"
#include "protocol/problem/package.h"

#define NOTE_PLACES 2
#define GRADING_TIMEOUT_MS (10 * MINUTE_MS) /* unless the backend has a `timeout` */
#define RECENT_TROUBLE_MS (10 * MINUTE_MS)

struct grading {
    struct call call; /* of the attempt under way */
    const char *job_folder;
    const struct ticket_store *store;
    struct task *task;
    struct ticket ticket;
    char *bound_to;             /* the backend that may have the submission, or NULL */
    char *site;                 /* what that name stood for at the time */
    bool has_unconfirmed_error; /* a check of the compiler has once come to nothing */
    bool is_second_try;         /* since the compiler was last found broken */

    /* For the attempt under way. */
    struct attempt *attempt;
    struct backend *backend;
    struct result *result;
    char *folder;
    char *submit_failure;      /* why its submit failed */
    struct good_source source; /* a copy, for a grader that stores nothing */
    int64_t turn_began;
    struct timer *pause;
    struct call *step;
};

/* json-c starts with room for 16 members, which comes to 5 MiB for ten thousand tickets. */
static json_object *new_notes(void)
{
    json_object *notes = json_new_object();

    lh_table_resize(json_object_get_object(notes), NOTE_PLACES);
    return notes;
}

static bool takes_turns(const struct grading *grading)
{
    const struct judge *judge = backend_judge(grading->backend);

    return judge->takes_turns || judge->submit_interval_ms;
}

static void pass_turn(struct grading *grading)
{
    const struct ticket *ticket = &grading->ticket;

    if (grading->turn_began || takes_turns(grading))
        turns_pass(backend_turns(grading->backend), ticket->submission->job_id,
                   ticket->state == TICKET_PENDING ? ticket->notes : NULL);
    grading->turn_began = 0;
}

static void remove_folder(struct grading *grading)
{
    if (grading->folder)
        worker_remove_tree(backend_context(grading->backend)->loop, grading->folder);
    text_replace(&grading->folder, NULL);
    grading->ticket.folder = NULL;
}

static void forget_previous(struct grading *grading)
{
    json_object_put(grading->ticket.previous);
    grading->ticket.previous = NULL;
}

static void stop_attempt(struct call *call)
{
    struct grading *grading = (struct grading *)call;

    call_cancel(&grading->step);
    timer_free(grading->pause);
    if (grading->turn_began)
        pass_turn(grading);
    remove_folder(grading);
    forget_previous(grading);
    good_source_clear(&grading->source);
    text_replace(&grading->submit_failure, NULL);
    text_replace(&grading->ticket.refusal, NULL);
    result_clear(&grading->ticket.result);
}

/* Each of these three ends the attempt, which may free the grading. The last gives the ticket's
 * result. */
static void end_attempt(struct grading *grading, enum outcome outcome, const char *why)
{
    struct error kept;

    error_set(&kept, "%s", why ? why : "");
    stop_attempt(&grading->call);
    attempt_end(grading->attempt, outcome, why ? kept.text : NULL);
}

static void withdraw_attempt(struct grading *grading, const char *why)
{
    stop_attempt(&grading->call);
    attempt_withdraw(grading->attempt, why);
}

static void end_with_result(struct grading *grading, bool is_judges_word)
{
    *grading->result = grading->ticket.result;
    grading->ticket.result = (struct result){0};
    stop_attempt(&grading->call);
    if (is_judges_word)
        attempt_end(grading->attempt, OUTCOME_DONE, NULL);
    else
        attempt_conclude(grading->attempt);
}

/* NULL sets the ticket free. */
static void bind_to(struct grading *grading, const struct backend_config *backend)
{
    text_replace(&grading->bound_to, backend ? backend->name : NULL);
    text_replace(&grading->site, backend ? backend->site.hex : NULL);
    grading->task->needs.backend = grading->bound_to;
    grading->task->needs.site = grading->site;
}

/* Binds the ticket to the backend, or sets it free if it is new. See `ticket_store.keep`. */
static struct call *save_ticket(struct grading *grading, ticket_kept_fn *done)
{
    const struct ticket *ticket = &grading->ticket;
    const struct backend_config *backend = backend_config(grading->backend);
    const struct ticket_store *store = grading->store;
    bool is_bound = ticket->state != TICKET_NEW;

    bind_to(grading, is_bound ? backend : NULL);
    slot_set_stored(grading->attempt->slot, is_bound);
    if (!store->keep)
        return NULL;
    json_object *record = json_new_object();
    json_set_string(record, "backend", backend->name);
    json_set_string(record, "site", backend->site.hex);
    json_set_string(record, "state", ticket->state == TICKET_PENDING ? "pending" : "inDoubt");
    if (ticket->state == TICKET_IN_DOUBT && backend_judge(grading->backend)->takes_turns)
        json_set_bool(record, "holdsTurn", true);
    json_set(record, "memo", json_object_get(ticket->notes));
    struct call *call =
        store->keep(store->context, is_bound ? json_print(record) : NULL, done, grading);
    json_object_put(record);
    return call;
}

/* No judge has the submission, so any may get it. */
static void start_over(struct grading *grading)
{
    grading->ticket.state = TICKET_NEW;
    json_object_put(grading->ticket.notes);
    grading->ticket.notes = new_notes();
    if (grading->bound_to) {
        save_ticket(grading, NULL);
        pass_turn(grading);
    }
}

/* How a script scores is known only once it has answered. */
static void end_with_verdict(struct grading *grading)
{
    if (task_suits_scoring(grading->task, grading->backend)) {
        end_with_result(grading, true);
        return;
    }
    start_over(grading);
    end_attempt(grading, OUTCOME_UNFIT, "it does not score as the first backend for this job does");
}

static void end_with_refusal(struct grading *grading)
{
    start_over(grading);
    end_attempt(grading, OUTCOME_UNFIT, grading->ticket.refusal);
}

/* Following a submission that the judge has, or may have. */

static void give_up(void *context)
{
    struct grading *grading = context;
    const struct backend *backend = grading->backend;
    bool is_troubled =
        backend_status(backend)->last_error_at > clock_wall_ms() - grading->attempt->allowed_ms;

    call_cancel(&grading->step);
    if (grading->ticket.state != TICKET_GRADED)
        result_fail(
            &grading->ticket.result, "timed out: %s %s after %s%s%s", backend_config(backend)->name,
            grading->ticket.state == TICKET_PENDING ? "has the submission, but has given no verdict"
                                                    : "cannot tell whether it has the submission",
            clock_format_duration(grading->attempt->allowed_ms).text,
            is_troubled ? "; its last error: " : "",
            is_troubled ? backend_status(backend)->last_error.text : "");
    end_with_result(grading, false);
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

static void on_watch_ended(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;

    (void)outcome;
    (void)why;
    grading->step = NULL;
    if (grading->ticket.state == TICKET_GRADED)
        end_with_verdict(grading);
    else if (grading->ticket.refusal)
        end_with_refusal(grading);
    else
        give_up(grading);
}

static void await_verdict(struct grading *grading)
{
    save_ticket(grading, NULL);
    pass_turn(grading);
    start_watching(grading, on_verdict_overdue);
    grading->step =
        poller_watch(backend_poller(grading->backend), &grading->ticket, on_watch_ended, grading);
}

static void on_searched(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;
    struct ticket *ticket = &grading->ticket;

    grading->step = NULL;
    health_note_poll(backend_health(grading->backend), outcome, why);
    if (ticket->state == TICKET_GRADED) {
        end_with_verdict(grading);
    } else if (ticket->refusal) {
        end_with_refusal(grading);
    } else if (ticket->state == TICKET_PENDING) {
        await_verdict(grading);
    } else if (outcome != OUTCOME_DONE || ticket->state == TICKET_IN_DOUBT) {
        ticket->state = TICKET_IN_DOUBT;
        timer_set(grading->pause, poller_interval_ms(backend_poller(grading->backend)));
    } else {
        start_over(grading);
        if (grading->submit_failure)
            end_attempt(grading, OUTCOME_FAILED, grading->submit_failure);
        else
            withdraw_attempt(grading, "it did not get the submission");
    }
}

static void search_judge(struct grading *grading)
{
    struct judge *judge = backend_judge(grading->backend);

    if (!grading->attempt->only_watches)
        start_watching(grading, give_up);
    if (health_allows_calls(backend_health(grading->backend)))
        grading->step = judge->calls->find(judge, &grading->ticket, on_searched, grading);
    else
        timer_set(grading->pause, SECOND_MS);
}

/* A verdict that came with the answer to the submit. */

static void on_compiler_checked(void *context, enum compiler_finding finding, const char *why)
{
    struct grading *grading = context;
    bool is_troubled =
        backend_status(grading->backend)->last_error_at > clock_wall_ms() - RECENT_TROUBLE_MS;

    grading->step = NULL;
    if (finding == COMPILER_WORKS && is_troubled && !grading->is_second_try) {
        grading->is_second_try = true;
        start_over(grading);
        withdraw_attempt(grading,
                         "its compiler may have come back only after the compilation error");
        return;
    }
    /* A script that can never judge a probe must still be able to refuse a source. */
    if (finding == COMPILER_WORKS ||
        (finding == COMPILER_UNKNOWN && grading->has_unconfirmed_error)) {
        end_with_verdict(grading);
        return;
    }
    grading->is_second_try = false;
    grading->has_unconfirmed_error |= finding == COMPILER_UNKNOWN;
    start_over(grading);
    stop_attempt(&grading->call);
    if (finding == COMPILER_BUSY)
        attempt_end(grading->attempt, OUTCOME_BUSY, why);
    else
        attempt_fail_blamelessly(grading->attempt, why);
}

static void take_verdict(struct grading *grading)
{
    if (!judge_stores_submissions(backend_judge(grading->backend))) {
        compiler_check_learn(grading->backend, &grading->ticket, &grading->source);
        grading->step = compiler_check_start(grading->attempt, &grading->ticket,
                                             grading->job_folder, on_compiler_checked, grading);
    }
    if (!grading->step)
        end_with_verdict(grading);
}

/* Getting a submission to the judge. */

static void on_submitted(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;
    enum ticket_state state = grading->ticket.state;

    grading->step = NULL;
    remove_folder(grading);
    if (outcome == OUTCOME_DONE && state == TICKET_GRADED) {
        take_verdict(grading);
    } else if (outcome == OUTCOME_DONE && state == TICKET_PENDING) {
        await_verdict(grading);
    } else if (outcome == OUTCOME_FAILED && state != TICKET_NEW && grading->bound_to) {
        log_warning("job %s may or may not have reached %s, and is looked for there: %s",
                    grading->attempt->job_id, grading->bound_to, why);
        grading->ticket.state = TICKET_IN_DOUBT;
        grading->submit_failure = xstrdup(why);
        slots_heed_quiet(backend_slots(grading->backend));
        search_judge(grading);
    } else {
        start_over(grading);
        end_attempt(grading, outcome == OUTCOME_DONE ? OUTCOME_FAILED : outcome,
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
                     began < backend_context(grading->backend)->arbiter->rejoined_at);
}

static void submit(void *context)
{
    struct grading *grading = context;
    struct judge *judge = backend_judge(grading->backend);
    bool is_late = has_lost_turn(grading);
    struct error error;

    grading->step = NULL;
    if (is_late || judge_quiet_ms(backend_judge(grading->backend))) {
        start_over(grading);
        end_attempt(grading, OUTCOME_BUSY,
                    is_late ? "the turn ran out" : "it wants to be left alone");
        return;
    }
    grading->folder = file_make_unique_folder(grading->job_folder, "call", &error);
    if (!grading->folder) {
        start_over(grading);
        end_attempt(grading, OUTCOME_BUSY, error.text);
        return;
    }
    grading->ticket.folder = grading->folder;
    if (!judge_stores_submissions(judge))
        compiler_check_read_source(&grading->ticket, &grading->source);
    grading->attempt->overdue = on_submit_overdue;
    attempt_allow(grading->attempt, GRADING_TIMEOUT_MS);
    grading->step = judge->calls->submit(judge, &grading->ticket, on_submitted, grading);
}

static void on_prepared(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;

    grading->step = NULL;
    forget_previous(grading);
    if (outcome != OUTCOME_DONE) {
        start_over(grading);
        end_attempt(grading, outcome, why);
    } else if (grading->ticket.state == TICKET_GRADED) {
        end_with_result(grading, false);
    } else if (grading->ticket.state == TICKET_PENDING) {
        await_verdict(grading);
    } else {
        grading->ticket.state = TICKET_IN_DOUBT;
        attempt_hold(grading->attempt);
        grading->step = save_ticket(grading, submit);
        if (!grading->step)
            submit(grading);
    }
}

static void prepare(struct grading *grading)
{
    struct judge *judge = backend_judge(grading->backend);

    attempt_allow(grading->attempt, GRADING_TIMEOUT_MS);
    grading->step = judge->calls->prepare(judge, &grading->ticket, on_prepared, grading);
}

static void on_turn_answered(void *context, const struct turn *turn)
{
    struct grading *grading = context;

    grading->step = NULL;
    if (!turn) {
        withdraw_attempt(grading, "it takes no submissions for now");
        return;
    }
    grading->turn_began = turn->began;
    grading->ticket.previous = json_object_get(turn->previous);
    prepare(grading);
}

/* A problem's id means something else on each judge, so neither is left to a guess. */
static bool lacks_address(const struct grading *grading)
{
    const struct needs *needs = &grading->task->needs;
    const struct judge_calls *calls = backend_judge(grading->backend)->calls;

    return (calls->prepare || calls->readiness || calls->list_problems) &&
           text_equal(needs->problem_type, REMOTE_TYPE) && !(needs->judge && needs->problem);
}

static void send_new_ticket(struct grading *grading)
{
    const struct judge_calls *calls = backend_judge(grading->backend)->calls;

    start_over(grading);
    if (lacks_address(grading))
        end_attempt(
            grading, OUTCOME_UNFIT,
            "the problem needs {\"remote\": {\"judge\": NAME, \"problem\": ID}} in its version's "
            "props or in its config");
    else if (!calls->prepare)
        submit(grading);
    else if (takes_turns(grading))
        grading->step = turns_wait(backend_turns(grading->backend), grading->attempt->job_id,
                                   on_turn_answered, grading);
    else
        prepare(grading);
}

/* The start of an attempt, and the ticket between attempts. */

static void take_next_step(void *context)
{
    struct grading *grading = context;

    if (!grading->bound_to || !judge_stores_submissions(backend_judge(grading->backend))) {
        send_new_ticket(grading);
    } else if (grading->ticket.state == TICKET_IN_DOUBT) {
        search_judge(grading);
    } else {
        grading->ticket.state = TICKET_PENDING; /* also if a poll that was cut short graded it */
        await_verdict(grading);
    }
}

struct call *grader_attempt_start(struct grading *grading, struct attempt *attempt,
                                  struct result *result)
{
    /* A search that was cut short has the last word only once it has ended. */
    if (grading->bound_to && grading->ticket.state == TICKET_NEW)
        grading->ticket.state = TICKET_IN_DOUBT;
    if (!grading->ticket.notes)
        grading->ticket.notes = new_notes();
    grading->attempt = attempt;
    grading->backend = attempt->backend;
    grading->result = result;
    grading->ticket.language = attempt->language;
    grading->pause = timer_new(backend_context(attempt->backend)->loop, take_next_step, grading);
    timer_set(grading->pause, 0);
    return &grading->call;
}

void grading_set_package(struct grading *grading, struct ticket_package read)
{
    grading->ticket.read = read;
}

void grading_add_facts(const struct grading *grading, json_object *facts)
{
    if (grading->ticket.notes && json_object_object_length(grading->ticket.notes) > 0)
        json_set(facts, "remote", json_object_get(grading->ticket.notes));
}

/* On another site the notes would name somebody else's submission, so there it is sent anew. */
static void resume(struct grading *grading, const struct pool *pool, json_object *record)
{
    const struct backend_config *backend = pool_find_site(
        pool, json_member_string(record, "backend"), json_member_string(record, "site"));
    json_object *notes = json_member(record, "memo", json_type_object);
    bool pending = text_equal(json_member_string(record, "state"), "pending");

    if (!backend || !notes)
        return;
    bind_to(grading, backend);
    grading->ticket.state = pending ? TICKET_PENDING : TICKET_IN_DOUBT;
    json_object_put(grading->ticket.notes);
    grading->ticket.notes = json_object_get(notes);
}

bool grading_rebind(struct grading *grading, const struct pool *pool)
{
    if (!grading->bound_to)
        return false;

    const struct backend_config *backend = pool_find_site(pool, grading->bound_to, grading->site);
    if (backend && text_equal(backend->name, grading->bound_to))
        return false;
    bind_to(grading, backend);
    return true;
}

struct grading *grading_new(const struct pool *pool, const struct submission *submission,
                            const char *folder, const struct ticket_store *store, struct task *task)
{
    struct grading *grading = xcalloc(1, sizeof *grading);
    json_object *record = json_parse_stored(store->kept, json_type_object);

    *grading =
        (struct grading){.call = {stop_attempt},
                         .job_folder = folder,
                         .store = store,
                         .task = task,
                         .ticket = {.submission = submission, .problem = task->needs.problem}};
    resume(grading, pool, record);
    json_object_put(record);
    return grading;
}

void grading_free(struct grading *grading)
{
    json_object_put(grading->ticket.notes);
    free(grading->bound_to);
    free(grading->site);
    free(grading);
}
