#include "gateway/evaluate/grading.h"

#include "gateway/pool/poller.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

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
    struct backend *backend;
    struct loop *loop;
    struct result *result;
    json_object *facts;
    char *folder;
    struct timer *begin;
    struct call *step;
};

static void stop_attempt(struct call *call)
{
    struct grading *grading = (struct grading *)call;

    call_cancel(&grading->step);
    timer_free(grading->begin);
    grading->begin = NULL;
    if (grading->folder)
        worker_remove_tree(grading->loop, grading->folder);
    text_replace(&grading->folder, NULL);
    result_clear(&grading->ticket.result);
}

static void finish(struct grading *grading, enum outcome outcome, const char *why)
{
    grading->step = NULL;
    stop_attempt(&grading->call);
    attempt_end(grading->attempt, outcome, why); /* which may free the grading */
}

static void bind_to(struct grading *grading, const char *backend)
{
    text_replace(&grading->bound_to, backend);
    grading->demand->backend = grading->bound_to;
}

static struct call *keep_ticket(struct grading *grading, ticket_kept_fn *done)
{
    const struct ticket *ticket = &grading->ticket;
    json_object *record = NULL;

    if (grading->bound_to) {
        record = json_new_object();
        json_set_string(record, "backend", grading->bound_to);
        json_set_string(record, "state", ticket->state == TICKET_PENDING ? "pending" : "inDoubt");
        json_set(record, "memo", json_object_get(ticket->memo));
    }
    struct call *call = grading->store->keep
                            ? grading->store->keep(grading->store->context, record, done, grading)
                            : NULL;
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
        bind_to(grading, NULL);
        keep_ticket(grading, NULL);
    }
}

static void advance(struct grading *grading);

static void on_step(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;

    grading->step = NULL;
    if (outcome != OUTCOME_DONE)
        finish(grading, outcome, why);
    else if (grading->ticket.state == TICKET_IN_DOUBT)
        finish(grading, OUTCOME_BUSY, "it cannot yet tell whether it has the submission");
    else
        advance(grading);
}

static void on_submitted(void *context, enum outcome outcome, const char *why)
{
    if (outcome == OUTCOME_BUSY || outcome == OUTCOME_UNFIT)
        start_over(context);
    on_step(context, outcome, why);
}

static void submit(void *context)
{
    struct grading *grading = context;

    attempt_allow(grading->attempt, DEFAULT_TIMEOUT_MS);
    grading->step =
        grading->backend->calls->submit(grading->backend, &grading->ticket, on_submitted, grading);
}

static void on_prepared(void *context, enum outcome outcome, const char *why)
{
    struct grading *grading = context;

    if (outcome != OUTCOME_DONE) {
        finish(grading, outcome, why);
        return;
    }
    grading->ticket.state = TICKET_IN_DOUBT;
    bind_to(grading, grading->attempt->member->config->name);
    attempt_hold(grading->attempt);
    grading->step = keep_ticket(grading, submit);
    if (!grading->step)
        submit(grading);
}

static void accept_result(struct grading *grading)
{
    *grading->result = grading->ticket.result;
    grading->ticket.result = (struct result){0};
    if (json_object_object_length(grading->ticket.memo) > 0)
        json_set(grading->facts, "remote", json_object_get(grading->ticket.memo));
    finish(grading, OUTCOME_DONE, NULL);
}

static void advance(struct grading *grading)
{
    struct backend *backend = grading->backend;
    struct ticket *ticket = &grading->ticket;

    switch (ticket->state) {
    case TICKET_NEW:
        start_over(grading);
        if (backend->calls->prepare)
            grading->step = backend->calls->prepare(backend, ticket, on_prepared, grading);
        else
            submit(grading);
        break;
    case TICKET_IN_DOUBT:
        grading->step = backend->calls->find(backend, ticket, on_step, grading);
        break;
    case TICKET_PENDING:
        keep_ticket(grading, NULL);
        grading->step = poller_watch(grading->attempt->member->poller, ticket, on_step, grading);
        break;
    case TICKET_GRADED:
        accept_result(grading);
        break;
    }
}

static void begin(void *context)
{
    struct grading *grading = context;
    struct error error;

    grading->folder = file_make_unique_folder(grading->job_folder, "call", &error);
    if (!grading->folder) {
        finish(grading, OUTCOME_FAILED, error.text);
        return;
    }
    grading->ticket.folder = grading->folder;
    if (!grading->backend->calls->prepare)
        grading->ticket.state = TICKET_NEW; /* this judge remembers nothing */
    else if (grading->ticket.state == TICKET_GRADED)
        grading->ticket.state = TICKET_PENDING; /* the verdict came in a poll that was cut short */
    attempt_allow(grading->attempt, DEFAULT_TIMEOUT_MS);
    advance(grading);
}

struct call *grading_start(struct grading *grading, struct attempt *attempt, struct result *result,
                           json_object *facts)
{
    grading->attempt = attempt;
    grading->backend = attempt->member->backend;
    grading->loop = attempt->member->setup->loop;
    grading->result = result;
    grading->facts = facts;
    grading->ticket.language = attempt->language ? attempt->language->config : NULL;
    grading->begin = timer_new(grading->loop, begin, grading);
    timer_set(grading->begin, 0);
    return &grading->call;
}

static void resume(struct grading *grading, json_object *record)
{
    const char *backend = json_member_string(record, "backend");
    json_object *memo = json_member(record, "memo", json_type_object);
    bool pending = text_equal(json_member_string(record, "state"), "pending");

    if (!backend || !memo)
        return;
    bind_to(grading, backend);
    grading->ticket.state = pending ? TICKET_PENDING : TICKET_IN_DOUBT;
    json_object_put(grading->ticket.memo);
    grading->ticket.memo = json_object_get(memo);
}

struct grading *grading_new(const struct submission *submission, const char *folder,
                            const struct ticket_store *store, struct demand *demand)
{
    struct grading *grading = xcalloc(1, sizeof *grading);

    *grading = (struct grading){.call = {stop_attempt},
                                .job_folder = folder,
                                .store = store,
                                .demand = demand,
                                .ticket = {.submission = submission, .memo = json_new_object()}};
    resume(grading, store->kept);
    return grading;
}

void grading_free(struct grading *grading)
{
    json_object_put(grading->ticket.memo);
    free(grading->bound_to);
    free(grading);
}
