#include "gateway/evaluate/grading_steps.h"
#include "gateway/pool/turns.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define MEMO_PLACES 4

/* json-c starts with room for 16 members, which comes to 5 MiB for ten thousand tickets. */
static json_object *new_memo(void)
{
    json_object *memo = json_new_object();

    lh_table_resize(json_object_get_object(memo), MEMO_PLACES);
    return memo;
}

bool grading_takes_turns(const struct grading *grading)
{
    const struct judge *backend = grading->member->backend;

    return backend->takes_turns || backend->submit_interval_ms;
}

void grading_pass_turn(struct grading *grading)
{
    const struct ticket *ticket = &grading->ticket;

    if (grading->turn_began || grading_takes_turns(grading))
        turns_pass(grading->member->turns, ticket->submission->job_id,
                   ticket->state == TICKET_PENDING ? ticket->memo : NULL);
    grading->turn_began = 0;
}

void grading_remove_folder(struct grading *grading)
{
    if (grading->folder)
        worker_remove_tree(grading->member->setup->loop, grading->folder);
    text_replace(&grading->folder, NULL);
    grading->ticket.folder = NULL;
}

void grading_forget_baton(struct grading *grading)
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
        grading_pass_turn(grading);
    grading_remove_folder(grading);
    grading_forget_baton(grading);
    text_replace(&grading->mishap, NULL);
    result_clear(&grading->ticket.result);
}

void grading_finish(struct grading *grading, enum outcome outcome, const char *why)
{
    struct error kept;

    error_set(&kept, "%s", why ? why : "");
    stop_attempt(&grading->call);
    attempt_end(grading->attempt, outcome, why ? kept.text : NULL);
}

void grading_withdraw(struct grading *grading, const char *why)
{
    stop_attempt(&grading->call);
    attempt_withdraw(grading->attempt, why);
}

void grading_conclude(struct grading *grading, bool is_judges_word)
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
    grading->demand->backend = grading->bound_to;
    grading->demand->site = grading->site;
}

struct call *grading_keep_ticket(struct grading *grading, ticket_kept_fn *done)
{
    const struct ticket *ticket = &grading->ticket;
    const struct backend_config *backend = grading->member->config;
    const struct ticket_store *store = grading->store;
    bool is_bound = ticket->state != TICKET_NEW;

    bind_to(grading, is_bound ? backend : NULL);
    grading->attempt->slot->outlasts_attempt = is_bound;
    if (!store->keep)
        return NULL;
    json_object *record = json_new_object();
    json_set_string(record, "backend", backend->name);
    json_set_string(record, "site", backend->site.hex);
    json_set_string(record, "state", ticket->state == TICKET_PENDING ? "pending" : "inDoubt");
    if (ticket->state == TICKET_IN_DOUBT && grading->member->backend->takes_turns)
        json_set_bool(record, "holdsTurn", true);
    json_set(record, "memo", json_object_get(ticket->memo));
    struct call *call =
        store->keep(store->context, is_bound ? json_print(record) : NULL, done, grading);
    json_object_put(record);
    return call;
}

void grading_start_over(struct grading *grading)
{
    grading->ticket.state = TICKET_NEW;
    json_object_put(grading->ticket.memo);
    grading->ticket.memo = new_memo();
    if (grading->bound_to) {
        grading_keep_ticket(grading, NULL);
        grading_pass_turn(grading);
    }
}

static void go_on(void *context)
{
    struct grading *grading = context;

    if (!grading->bound_to || !member_stores_submissions(grading->member)) {
        sending_start(grading);
    } else if (grading->ticket.state == TICKET_IN_DOUBT) {
        watching_search(grading);
    } else {
        grading->ticket.state = TICKET_PENDING; /* also if a poll that was cut short graded it */
        watching_await_verdict(grading);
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
    const struct backend_config *backend = pool_find_site(
        pool, json_member_string(record, "backend"), json_member_string(record, "site"));
    json_object *memo = json_member(record, "memo", json_type_object);
    bool pending = text_equal(json_member_string(record, "state"), "pending");

    if (!backend || !memo)
        return;
    bind_to(grading, backend);
    grading->ticket.state = pending ? TICKET_PENDING : TICKET_IN_DOUBT;
    json_object_put(grading->ticket.memo);
    grading->ticket.memo = json_object_get(memo);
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
                            const char *folder, const struct ticket_store *store,
                            struct demand *demand)
{
    struct grading *grading = xcalloc(1, sizeof *grading);
    json_object *record = json_parse_stored(store->kept, json_type_object);

    *grading = (struct grading){
        .call = {stop_attempt},
        .job_folder = folder,
        .store = store,
        .demand = demand,
        .ticket = {.submission = submission, .problem = demand->problem, .memo = new_memo()}};
    resume(grading, pool, record);
    json_object_put(record);
    return grading;
}

void grading_free(struct grading *grading)
{
    json_object_put(grading->ticket.memo);
    free(grading->bound_to);
    free(grading->site);
    free(grading);
}
