/* A grader whose judge stores submissions, played by the test, on the real pool. */
#include "tests/unit/unit.h"

#include "gateway/evaluate/evaluate.h"
#include "protocol/base/file.h"
#include "protocol/base/timer.h"

#define MAX_JOBS 3

/* One letter for each call, in order: Prepare, Keep the intent, Submit, Find, poLl. */
static struct played {
    struct loop *loop;
    struct buffer calls;
    const char
        *submits; /* what each does: Take it, Busy, fail Losing it, fail Hiding that it took it */
    int stored;
    int unsure_finds;
    size_t largest_poll;
    json_object *kept;
    int unfinished;
    int accepted;
} played;

struct answer {
    struct call call;
    struct timer *timer;
    enum outcome outcome;
    outcome_fn *done;
    ticket_kept_fn *kept;
    void *context;
};

static void answer_free(struct call *call)
{
    timer_free(((struct answer *)call)->timer);
    free(call);
}

static void give_answer(void *context)
{
    struct answer *answer = context;

    if (answer->kept)
        answer->kept(answer->context);
    else
        answer->done(answer->context, answer->outcome, answer->outcome ? "trouble" : NULL);
    answer_free(&answer->call);
}

static struct call *answer_soon(const char *letter, struct answer plan)
{
    struct answer *answer = xcalloc(1, sizeof *answer);

    buffer_add_text(&played.calls, letter);
    *answer = plan;
    answer->call.cancel = answer_free;
    answer->timer = timer_new(played.loop, give_answer, answer);
    timer_set(answer->timer, 0);
    return &answer->call;
}

static struct call *prepare(struct judge *backend, struct ticket *ticket, outcome_fn *done,
                            void *context)
{
    (void)backend;
    json_set_string(ticket->notes, "marker", ticket->submission->job_id);
    return answer_soon("P", (struct answer){.done = done, .context = context});
}

static struct call *submit(struct judge *backend, struct ticket *ticket, outcome_fn *done,
                           void *context)
{
    char behaviour = *played.submits++;
    enum outcome outcome = behaviour == 'T'   ? OUTCOME_DONE
                           : behaviour == 'B' ? OUTCOME_BUSY
                                              : OUTCOME_FAILED;

    (void)backend;
    played.stored += behaviour == 'T' || behaviour == 'H';
    if (outcome == OUTCOME_DONE)
        ticket->state = TICKET_PENDING;
    return answer_soon("S", (struct answer){.outcome = outcome, .done = done, .context = context});
}

static struct call *find(struct judge *backend, struct ticket *ticket, outcome_fn *done,
                         void *context)
{
    (void)backend;
    assert_string_equal(json_member_string(ticket->notes, "marker"), "job");
    if (played.unsure_finds-- <= 0)
        ticket->state = played.stored ? TICKET_PENDING : TICKET_NEW;
    return answer_soon("F", (struct answer){.done = done, .context = context});
}

static struct call *poll_all(struct judge *backend, struct ticket *const *tickets, size_t count,
                             bool *unfinished, outcome_fn *done, void *context)
{
    *unfinished = false;
    (void)backend;
    played.largest_poll = count;
    for (size_t i = 0; i < count && (int)count == played.unfinished; i++) {
        tickets[i]->state = TICKET_GRADED;
        tickets[i]->result.verdict = xstrdup("Accepted");
    }
    return answer_soon("L", (struct answer){.done = done, .context = context});
}

static void close_backend(struct judge *backend)
{
    free(backend);
}

static struct judge *open_backend(const struct judge_setup *setup)
{
    static const struct judge_calls calls = {.close = close_backend,
                                             .prepare = prepare,
                                             .submit = submit,
                                             .find = find,
                                             .poll = poll_all};
    struct judge *backend = xcalloc(1, sizeof *backend);

    (void)setup;
    *backend = (struct judge){.calls = &calls, .poll_interval_ms = 1};
    return backend;
}

static struct call *keep(void *store, const char *record, ticket_kept_fn *done, void *context)
{
    (void)store;
    json_object_put(played.kept);
    played.kept = json_parse_stored(record, json_type_object);
    return done ? answer_soon("K", (struct answer){.kept = done, .context = context}) : NULL;
}

static void on_started(void *context, const char *backend)
{
    (void)context;
    /* With a second backend at hand, only a bound ticket stays on the first. */
    if (played.kept)
        assert_string_equal(backend, json_member_string(played.kept, "backend"));
}

static void on_set_back(void *context, const char *backend, const char *note)
{
    (void)context;
    (void)backend;
    assert_non_null(note);
}

static void on_done(void *context, struct result *result, json_object *facts)
{
    (void)context;
    played.accepted += result->verdict && json_has(facts, "remote");
    if (--played.unfinished == 0)
        loop_stop(played.loop);
}

static void run_jobs(struct pool *pool, const char *folder, int count)
{
    struct evaluation_request request = {
        .loop = played.loop,
        .pool = pool,
        .submission = {.job_id = "job", .problem_type = "remote"},
        .folder = folder,
        .tickets = {.kept = played.kept ? json_print(played.kept) : NULL, .keep = keep},
        .started = on_started,
        .set_back = on_set_back,
        .done = on_done,
    };

    played.unfinished = count;
    for (int i = 0; i < count; i++)
        evaluate(&request);
    loop_run(played.loop);
}

/* Plays `judge` as the test has set it up, and checks the calls unless they are NULL. */
static void play(int count, const char *calls)
{
    static const struct adapter adapter = {.name = "played", .open = open_backend};
    struct backend_config first = {.name = "first",
                                   .adapter = &adapter,
                                   .kind = ADAPTER_GRADER,
                                   .slots = MAX_JOBS,
                                   .problem_types = {(char *[]){"remote", NULL}, 1}};
    struct backend_config backends[] = {first, first};
    struct config config = {.backends = backends, .backend_count = 2, .jobs.patience_ms = HOUR_MS};
    struct error error;
    char *folder = allocated(file_make_unique_folder("/tmp", "test-grading", &error));

    backends[1].name = "second";
    backends[1].priority = 1;
    played.loop = loop_new();
    struct pool *pool = pool_new(
        &(struct pool_setup){.loop = played.loop, .config = &config, .work_folder = folder});
    run_jobs(pool, folder, count);
    pool_free(pool);
    loop_free(played.loop);
    assert_true(file_remove_tree(folder, &error));
    free(folder);

    if (calls)
        assert_string_equal(buffer_text(&played.calls), calls);
    assert_int_equal(played.stored, count);
    assert_int_equal(played.accepted, count);
    buffer_clear(&played.calls);
    json_object_put(played.kept);
}

static json_object *kept_as(const char *state)
{
    char *text =
        xasprintf("{\"backend\":\"second\",\"state\":\"%s\",\"memo\":{\"marker\":\"job\"}}", state);
    json_object *record = json_parse_stored(text, json_type_object);

    free(text);
    return record;
}

static void the_intent_is_kept_before_each_submit_and_doubt_is_resolved_first(void **state)
{
    (void)state;
    played = (struct played){.submits = "T"};
    play(1, "PKSL");
    played = (struct played){.submits = "BT"};
    play(1, "PKSPKSL");
    played = (struct played){.submits = "LT"};
    play(1, "PKSFPKSL");
    played = (struct played){.submits = "H", .unsure_finds = 1};
    play(1, "PKSFFL");
}

static void a_kept_ticket_is_not_submitted_again(void **state)
{
    (void)state;
    played = (struct played){.kept = kept_as("pending"), .stored = 1};
    play(1, "L");
    played = (struct played){.kept = kept_as("inDoubt"), .stored = 1};
    play(1, "FL");
}

static void pending_tickets_share_a_poll(void **state)
{
    (void)state;
    played = (struct played){.submits = "TTT"};
    play(MAX_JOBS, NULL);
    assert_int_equal(played.largest_poll, MAX_JOBS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_intent_is_kept_before_each_submit_and_doubt_is_resolved_first),
        cmocka_unit_test(a_kept_ticket_is_not_submitted_again),
        cmocka_unit_test(pending_tickets_share_a_poll),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
