#include "gateway/evaluate/grading.h"

#include "gateway/pool/health.h"
#include "gateway/pool/poller.h"
#include "gateway/pool/turns.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"
#include "protocol/problem/package.h"

#define DEFAULT_TIMEOUT_MS (10 * MINUTE_MS)

struct grading {
    struct call call; /* of the attempt under way */
    const char *job_folder;
    const struct ticket_store *store;
    struct demand *demand;
    struct ticket ticket;
    char *bound_to;

    /* For the attempt under way. */
    struct attempt *attempt;
    struct member *member;
    struct result *result;
    char *folder;
    char *mishap; /* why its submit failed */
    int64_t turn_began;
    struct timer *pause;
    struct call *step;
};

static bool takes_turns(const struct grading *grading)
{
    const struct backend *backend = grading->member->backend;

    return backend->takes_turns || backend->submit_interval_ms;
}

static void pass_turn(struct grading *grading)
{
    const struct ticket *ticket = &grading->ticket;

    if (grading->turn_began || takes_turns(grading))
        turns_pass(grading->member->turns, ticket->submission->job_id,
                   ticket->state == TICKET_PENDING ? ticket->memo : NULL);
    grading->turn_began = 0;
}

static void remove_folder(struct grading *grading)
{
    if (grading->folder)
        worker_remove_tree(grading->member->setup->loop, grading->folder);
    text_replace(&grading->folder, NULL);
    grading->ticket.folder = NULL;
}

static void forget_baton(struct grading *grading)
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
    forget_baton(grading);
    text_replace(&grading->mishap, NULL);
    result_clear(&grading->ticket.result);
}

/* Each of these three may free the grading. */

static void finish(struct grading *grading, enum outcome outcome, const char *why)
{
    struct error kept;

    error_set(&kept, "%s", why ? why : "");
    stop_attempt(&grading->call);
    attempt_end(grading->attempt, outcome, why ? kept.text : NULL);
}

static void withdraw(struct grading *grading, const char *why)
{
    stop_attempt(&grading->call);
    attempt_withdraw(grading->attempt, why);
}

static void conclude(struct grading *grading, bool is_judges_word)
{
    *grading->result = grading->ticket.result;
    grading->ticket.result = (struct result){0};
    stop_attempt(&grading->call);
    if (is_judges_word)
        attempt_end(grading->attempt, OUTCOME_DONE, NULL);
    else
        attempt_conclude(grading->attempt);
}

static void bind_to(struct grading *grading, const char *backend)
{
    text_replace(&grading->bound_to, backend);
    grading->demand->backend = grading->bound_to;
}

/* Binds the ticket, or sets it free if it is new. */
static struct call *keep_ticket(struct grading *grading, ticket_kept_fn *done)
{
    const struct ticket *ticket = &grading->ticket;
    const struct backend_config *backend = grading->member->config;
    const struct ticket_store *store = grading->store;
    bool is_bound = ticket->state != TICKET_NEW;

    bind_to(grading, is_bound ? backend->name : NULL);
    grading->attempt->slot->outlasts_attempt = is_bound;
    if (!store->keep)
        return NULL;
    json_object *record = json_new_object();
    json_set_string(record, "backend", backend->name);
    json_set_string(record, "site", backend->site.hex);
    json_set_string(record, "state", ticket->state == TICKET_PENDING ? "pending" : "inDoubt");
    json_set(record, "memo", json_object_get(ticket->memo));
    struct call *call =
        store->keep(store->context, is_bound ? json_print(record) : NULL, done, grading);
    json_object_put(record);
    return call;
}

/* No judge has the submission, so any may get it. */
static void start_over(struct grading *grading)
{
    grading->ticket.state = TICKET_NEW;
    json_object_put(grading->ticket.memo);
    grading->ticket.memo = json_new_object();
    if (grading->bound_to) {
        keep_ticket(grading, NULL);
        pass_turn(grading);
    }
}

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
    conclude(grading, false);
}

static void start_watching(struct grading *grading)
{
    grading->attempt->only_watches = true;
    grading->attempt->overdue = give_up;
    attempt_allow(grading->attempt, DEFAULT_TIMEOUT_MS);
}

static void on_graded(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;

    (void)outcome;
    (void)why;
    grading->step = NULL;
    conclude(grading, true);
}

static void await_verdict(struct grading *grading)
{
    keep_ticket(grading, NULL);
    pass_turn(grading);
    start_watching(grading);
    grading->step = poller_watch(grading->member->poller, &grading->ticket, on_graded, grading);
}

static void on_searched(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;
    struct ticket *ticket = &grading->ticket;

    grading->step = NULL;
    health_note_inquiry(grading->member, outcome, why);
    if (ticket->state == TICKET_GRADED) {
        conclude(grading, true);
    } else if (ticket->state == TICKET_PENDING) {
        await_verdict(grading);
    } else if (outcome != OUTCOME_DONE || ticket->state == TICKET_IN_DOUBT) {
        ticket->state = TICKET_IN_DOUBT;
        timer_set(grading->pause, member_poll_pause_ms(grading->member));
    } else {
        start_over(grading);
        if (grading->mishap)
            finish(grading, OUTCOME_FAILED, grading->mishap);
        else
            withdraw(grading, "it did not get the submission");
    }
}

static void search(struct grading *grading)
{
    struct backend *backend = grading->member->backend;

    if (!grading->attempt->only_watches)
        start_watching(grading);
    if (member_may_be_asked(grading->member))
        grading->step = backend->calls->find(backend, &grading->ticket, on_searched, grading);
    else
        timer_set(grading->pause, SECOND_MS);
}

static void on_submitted(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;
    enum ticket_state state = grading->ticket.state;

    grading->step = NULL;
    remove_folder(grading);
    if (outcome == OUTCOME_DONE && state == TICKET_GRADED) {
        conclude(grading, true);
    } else if (outcome == OUTCOME_DONE && state == TICKET_PENDING) {
        await_verdict(grading);
    } else if (outcome == OUTCOME_FAILED && state != TICKET_NEW && grading->bound_to) {
        log_warning("job %s may or may not have reached %s, and is looked for there: %s",
                    grading->attempt->job_id, grading->bound_to, why);
        grading->ticket.state = TICKET_IN_DOUBT;
        grading->mishap = xstrdup(why);
        member_heed_quiet(grading->member);
        search(grading);
    } else {
        start_over(grading);
        finish(grading, outcome == OUTCOME_DONE ? OUTCOME_FAILED : outcome,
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

static void submit(void *context)
{
    struct grading *grading = context;
    struct backend *backend = grading->member->backend;
    bool is_late = grading->turn_began && clock_steady_ms() - grading->turn_began > TURN_PREPARE_MS;
    struct error error;

    grading->step = NULL;
    if (is_late || member_quiet_ms(grading->member)) {
        start_over(grading);
        finish(grading, OUTCOME_BUSY, is_late ? "the turn ran out" : "it wants to be left alone");
        return;
    }
    grading->folder = file_make_unique_folder(grading->job_folder, "call", &error);
    if (!grading->folder) {
        start_over(grading);
        finish(grading, OUTCOME_BUSY, error.text);
        return;
    }
    grading->ticket.folder = grading->folder;
    grading->attempt->overdue = on_submit_overdue;
    attempt_allow(grading->attempt, DEFAULT_TIMEOUT_MS);
    grading->step = backend->calls->submit(backend, &grading->ticket, on_submitted, grading);
}

static void on_prepared(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;

    grading->step = NULL;
    forget_baton(grading);
    if (outcome != OUTCOME_DONE) {
        start_over(grading);
        finish(grading, outcome, why);
    } else if (grading->ticket.state == TICKET_GRADED) {
        conclude(grading, false);
    } else if (grading->ticket.state == TICKET_PENDING) {
        await_verdict(grading);
    } else {
        grading->ticket.state = TICKET_IN_DOUBT;
        attempt_hold(grading->attempt);
        grading->step = keep_ticket(grading, submit);
        if (!grading->step)
            submit(grading);
    }
}

static void prepare(struct grading *grading)
{
    struct backend *backend = grading->member->backend;

    attempt_allow(grading->attempt, DEFAULT_TIMEOUT_MS);
    grading->step = backend->calls->prepare(backend, &grading->ticket, on_prepared, grading);
}

static void on_turn(void *context, const struct turn *turn)
{
    struct grading *grading = context;

    grading->step = NULL;
    if (!turn) {
        withdraw(grading, "it takes no submissions for now");
        return;
    }
    grading->turn_began = turn->began;
    grading->ticket.previous = json_object_get(turn->baton);
    prepare(grading);
}

/* A problem's id means something else on each judge, so neither is left to a guess. */
static bool lacks_address(const struct grading *grading)
{
    const struct demand *demand = grading->demand;
    const struct backend_calls *calls = grading->member->backend->calls;

    return (calls->prepare || calls->readiness) && text_equal(demand->problem_type, REMOTE_TYPE) &&
           !(demand->judge && demand->problem);
}

static void send_anew(struct grading *grading)
{
    const struct backend_calls *calls = grading->member->backend->calls;

    start_over(grading);
    if (lacks_address(grading))
        finish(
            grading, OUTCOME_UNFIT,
            "the problem needs {\"remote\": {\"judge\": NAME, \"problem\": ID}} in its version's "
            "props or in its config");
    else if (!calls->prepare)
        submit(grading);
    else if (takes_turns(grading))
        grading->step =
            turns_wait(grading->member->turns, grading->attempt->job_id, on_turn, grading);
    else
        prepare(grading);
}

static void go_on(void *context)
{
    struct grading *grading = context;

    if (!grading->bound_to || !member_stores_submissions(grading->member)) {
        send_anew(grading);
    } else if (grading->ticket.state == TICKET_IN_DOUBT) {
        search(grading);
    } else {
        grading->ticket.state = TICKET_PENDING; /* also if a poll that was cut short graded it */
        await_verdict(grading);
    }
}

struct call *grading_start(struct grading *grading, struct attempt *attempt, struct result *result)
{
    /* A search that was cut short has the last word only once it has ended. */
    if (grading->bound_to && grading->ticket.state == TICKET_NEW)
        grading->ticket.state = TICKET_IN_DOUBT;
    grading->attempt = attempt;
    grading->member = attempt->member;
    grading->result = result;
    grading->ticket.language = attempt->language ? attempt->language->config : NULL;
    grading->pause = timer_new(attempt->member->setup->loop, go_on, grading);
    timer_set(grading->pause, 0);
    return &grading->call;
}

void grading_add_facts(const struct grading *grading, json_object *facts)
{
    if (json_object_object_length(grading->ticket.memo) > 0)
        json_set(facts, "remote", json_object_get(grading->ticket.memo));
}

/* On another site the memo would name somebody else's submission, so there it is sent anew. */
static void resume(struct grading *grading, const struct pool *pool, json_object *record)
{
    const char *backend = pool_find_site(pool, json_member_string(record, "backend"),
                                         json_member_string(record, "site"));
    json_object *memo = json_member(record, "memo", json_type_object);
    bool pending = text_equal(json_member_string(record, "state"), "pending");

    if (!backend || !memo)
        return;
    bind_to(grading, backend);
    grading->ticket.state = pending ? TICKET_PENDING : TICKET_IN_DOUBT;
    json_object_put(grading->ticket.memo);
    grading->ticket.memo = json_object_get(memo);
}

struct grading *grading_new(const struct pool *pool, const struct submission *submission,
                            const char *folder, const struct ticket_store *store,
                            struct demand *demand)
{
    struct grading *grading = xcalloc(1, sizeof *grading);
    json_object *record = json_parse_stored(store->kept, json_type_object);

    *grading = (struct grading){.call = {stop_attempt},
                                .job_folder = folder,
                                .store = store,
                                .demand = demand,
                                .ticket = {.submission = submission,
                                           .problem = demand->problem,
                                           .memo = json_new_object()}};
    resume(grading, pool, record);
    json_object_put(record);
    return grading;
}

void grading_free(struct grading *grading)
{
    json_object_put(grading->ticket.memo);
    free(grading->bound_to);
    free(grading);
}
