/* The attempt's own slot leads, and runs the tests that are due in one batch. While no other job
 * wants them, free slots of its group help, each with a share of the tests. Where another
 * Runner may want them back, a share is one test.
 *
 * Where one build serves many calls, a further call is cheap. Half of many tests are then held back
 * for the slots that finish first, and a batch of slow tests hands its rest back when a slot comes
 * free. To stop early, shares are small, and the needless tests are skipped in between.
 *
 * When something goes wrong:
 * - A share that comes to nothing on a helper goes back to the lead.
 * - A batch of the lead that fails ends the attempt, and the pool tries the whole job again.
 * - Only the lead's word refuses a source, and not if anybody has compiled it.
 * - A refusal, which a broken backend would give too, counts only once a probe has passed. */
#include "gateway/evaluate/executor_attempt.h"

#include <assert.h>
#include <inttypes.h>
#include <sys/param.h>
#include <utlist.h>

#include "gateway/evaluate/batch.h"
#include "gateway/evaluate/skipping.h"
#include "protocol/base/text.h"
#include "protocol/base/timer.h"

#define MIN_SHARE ((size_t)4)   /* fewer tests are not worth a call */
#define EARLY_SHARE ((size_t)8) /* the most, when stopping early */
#define LOOK_AGAIN_MS 50        /* while slots are about to be ready */

static const char refused_in_error[] = "it refused a source that does compile";

struct share {
    size_t *tests;
    size_t count;
};

struct helper {
    struct executor_attempt *testing;
    struct call *call; /* for its slot, and then its attempt */
    struct attempt *attempt;
    struct backend *backend;
    struct share share;
    bool refused;
    struct helper *prev, *next;
};

struct executor_attempt {
    struct call call;
    struct test_results *results;
    struct attempt *attempt;
    struct executor_options options;
    struct timer *next_step;

    size_t *unassigned;
    size_t unassigned_count;
    size_t min_share;
    bool *has_result; /* for each test: from a batch that has ended well */
    struct call *leading;
    struct share led_share;
    struct helper *helpers;
    bool led;          /* a batch of the lead has ended */
    bool lead_refused; /* the source, in the first */
};

static void helper_free(struct helper *helper)
{
    DL_DELETE(helper->testing->helpers, helper);
    call_cancel(&helper->call);
    free(helper->share.tests);
    free(helper);
}

static void executor_attempt_free(struct call *call)
{
    struct executor_attempt *testing = (struct executor_attempt *)call;
    struct helper *helper, *next;

    call_cancel(&testing->leading);
    DL_FOREACH_SAFE (testing->helpers, helper, next)
        helper_free(helper);
    timer_free(testing->next_step);
    free(testing->unassigned);
    free(testing->has_result);
    free(testing->led_share.tests);
    free(testing);
}

static void end_attempt(struct executor_attempt *testing, enum outcome outcome, const char *why)
{
    struct attempt *attempt = testing->attempt;
    struct batch_report report = {.outcome = outcome,
                                  .why = why,
                                  .is_doubtful =
                                      testing->results->refused || testing->results->broken};

    executor_attempt_free(&testing->call);
    batch_end_attempt(attempt, &report);
}

/* Takes tests from all over the list, since the heavy ones tend to stand together. To stop early it
 * takes the first ones. */
static struct share take_share(struct executor_attempt *testing, size_t count)
{
    struct share share = {.tests = xcalloc(count, sizeof *share.tests)};
    size_t total = testing->unassigned_count;

    testing->unassigned_count = 0;
    for (size_t i = 0; i < total; i++) {
        if (share.count < count &&
            (testing->options.stops_early || share.count * total <= i * count))
            share.tests[share.count++] = testing->unassigned[i];
        else
            testing->unassigned[testing->unassigned_count++] = testing->unassigned[i];
    }
    return share;
}

/* Takes the tests that a batch has left out of its share. They are slow, so each is worth a call.
 */
static void take_back(struct executor_attempt *testing, struct share *share,
                      const struct batch_report *report)
{
    size_t kept = 0, taken = 0;

    for (size_t i = 0; i < share->count; i++) {
        if (taken < report->left_count && share->tests[i] == report->left[taken])
            testing->unassigned[testing->unassigned_count++] = report->left[taken++];
        else
            share->tests[kept++] = share->tests[i];
    }
    share->count = kept;
    if (taken)
        testing->min_share = 1;
}

static struct spare_slots spare_slots(const struct executor_attempt *testing)
{
    const struct executor_options *options = &testing->options;

    return options->may_spread
               ? pool_spare_slots(options->pool, testing->attempt->backend, options->needs)
               : (struct spare_slots){0};
}

/* Tests that wait would go to a free slot first, and without a build each call would compile. */
static bool has_help(void *context)
{
    const struct executor_attempt *testing = context;

    return testing->options.may_spread && testing->results->build_path &&
           !testing->unassigned_count && (!testing->leading || spare_slots(testing).backend);
}

static bool helper_has_help(void *helper)
{
    return has_help(((struct helper *)helper)->testing);
}

static void note_results(struct executor_attempt *testing, struct share share)
{
    for (size_t i = 0; i < share.count; i++)
        testing->has_result[share.tests[i]] = true;
}

static void on_lead_batch_ended(void *context, const struct batch_report *report)
{
    struct executor_attempt *testing = context;
    struct test_results *results = testing->results;
    const struct program *program = report->program;

    testing->leading = NULL;
    if (report->outcome != OUTCOME_DONE) {
        end_attempt(testing, report->outcome, report->why);
        return;
    }
    if (results->has_compiled && program->refused) {
        end_attempt(testing, OUTCOME_FAILED, refused_in_error);
        return;
    }
    if (!testing->led && !results->is_repeat) {
        testing->lead_refused = program->refused;
        results->refusal =
            (struct loss){.began = testing->attempt->began, .ended = clock_steady_ms()};
        text_replace(&results->build_log, program->build_log);
        text_replace(&results->compiler, program->compiler);
    }
    testing->led = true;
    take_back(testing, &testing->led_share, report);
    note_results(testing, testing->led_share);
    results->has_compiled |= !program->refused && !results->broken;
    if (results->broken)
        end_attempt(testing, OUTCOME_DONE, NULL);
    else
        timer_set(testing->next_step, 0);
}

static void start_lead_batch(struct executor_attempt *testing, size_t count)
{
    assert(!testing->leading);
    free(testing->led_share.tests);
    testing->led_share = take_share(testing, count);
    testing->leading = batch_solve(testing->results, testing->attempt, testing->led_share.tests,
                                   count, has_help, on_lead_batch_ended, testing);
}

static void on_helper_batch_ended(void *context, const struct batch_report *report)
{
    struct helper *helper = context;
    struct test_results *results = helper->testing->results;

    take_back(helper->testing, &helper->share, report);
    /* Only the lead's word condemns a solution or an interactor. */
    helper->refused = report->program->refused || results->broken;
    text_replace(&results->broken, NULL);
    results->has_compiled |= report->outcome == OUTCOME_DONE && !helper->refused;
    if (helper->refused)
        attempt_end(helper->attempt, report->outcome, report->why);
    else
        batch_end_attempt(helper->attempt, report);
}

static struct call *start_helper_batch(void *context, struct attempt *attempt)
{
    struct helper *helper = context;
    struct executor_attempt *testing = helper->testing;

    helper->attempt = attempt;
    return batch_solve(testing->results, attempt, helper->share.tests, helper->share.count,
                       helper_has_help, on_helper_batch_ended, helper);
}

static void dismiss(struct helper *helper, bool did_its_tests)
{
    struct executor_attempt *testing = helper->testing;

    helper->call = NULL;
    if (did_its_tests) {
        note_results(testing, helper->share);
    } else {
        testing->options.may_spread = false;
        for (size_t i = 0; i < helper->share.count; i++)
            testing->unassigned[testing->unassigned_count++] = helper->share.tests[i];
    }
    helper_free(helper);
    timer_set(testing->next_step, 0);
}

static void on_helper_attempt_ended(void *context, enum outcome outcome, const char *why)
{
    struct helper *helper = context;

    if (outcome != OUTCOME_DONE)
        log_warning("job %s: %s, which had some of its tests, %s: %s",
                    helper->testing->attempt->job_id, backend_config(helper->backend)->name,
                    outcome_verb(outcome), why);
    dismiss(helper, outcome == OUTCOME_DONE && !helper->refused);
}

static void on_helper_slot_answered(void *context, struct slot *slot)
{
    struct helper *helper = context;
    struct attempt_setup setup = {.backend = helper->backend,
                                  .slot = slot,
                                  .job_id = helper->testing->attempt->job_id,
                                  .language = helper->testing->options.needs->language,
                                  .start = start_helper_batch,
                                  .done = on_helper_attempt_ended,
                                  .context = helper};

    if (slot)
        helper->call = &attempt_start(&setup)->call;
    else
        dismiss(helper, false);
}

static void add_helper(struct executor_attempt *testing, struct backend *backend, size_t count)
{
    struct helper *helper = xcalloc(1, sizeof *helper);

    *helper = (struct helper){
        .testing = testing, .backend = backend, .share = take_share(testing, count)};
    DL_APPEND(testing->helpers, helper);
    helper->call = slot_ask(backend_slots(backend), testing->attempt->job_id, SLOT_SPARE,
                            on_helper_slot_answered, helper);
}

/* How many slots will share the tests that are left. Those at work come back for more, unless each
 * call would compile. */
static size_t count_takers(const struct executor_attempt *testing, struct spare_slots spare)
{
    const struct helper *helper;
    size_t takers = (size_t)spare.count + !testing->leading;

    if (testing->options.may_spread && (spare.is_for_one_test || testing->results->build_path)) {
        DL_COUNT(testing->helpers, helper, takers);
        takers += (size_t)spare.count + 1;
    }
    return MAX(MIN(takers, testing->unassigned_count / testing->min_share), 1);
}

/* How many of the tests that are left go to those takers now. */
static size_t count_portion(const struct executor_attempt *testing, size_t takers)
{
    size_t left = testing->unassigned_count;
    bool holds_back =
        testing->results->build_path && takers > 1 && left >= 2 * testing->min_share * takers;

    return MIN(holds_back ? left / 2 : left,
               testing->options.stops_early ? EARLY_SHARE * takers : left);
}

static void share_out_tests(struct executor_attempt *testing)
{
    size_t takers = count_takers(testing, spare_slots(testing));
    size_t portion = count_portion(testing, takers);

    /* One build is to serve them all. */
    if (!testing->led && testing->results->build_path && (testing->leading || takers > 1)) {
        if (!testing->leading)
            start_lead_batch(testing, 0);
        return;
    }
    for (; takers > 0 && portion > 0; takers--) {
        struct spare_slots spare = spare_slots(testing);
        size_t share = testing->leading && spare.is_for_one_test ? 1 : howmany(portion, takers);

        if (testing->leading && !spare.backend) {
            if (spare.count)
                timer_set(testing->next_step, LOOK_AGAIN_MS);
            return;
        }
        if (testing->leading)
            add_helper(testing, spare.backend, share);
        else
            start_lead_batch(testing, share);
        portion -= share;
    }
    if (testing->unassigned_count)
        timer_set(testing->next_step, 0);
}

/* A compiler can be killed for reasons of the moment, so the helpers are heard first. */
static void conclude_refusal(struct executor_attempt *testing)
{
    if (testing->results->has_compiled) {
        end_attempt(testing, OUTCOME_FAILED, refused_in_error);
    } else if (!testing->helpers) {
        testing->results->refused = true;
        end_attempt(testing, OUTCOME_DONE, NULL);
    }
}

static void take_next_step(void *context)
{
    struct executor_attempt *testing = context;
    bool is_idle = !testing->leading && !testing->helpers;

    if (testing->lead_refused) {
        conclude_refusal(testing);
        return;
    }
    if (testing->options.stops_early)
        skipping_apply(testing->results, testing->has_result, testing->unassigned,
                       &testing->unassigned_count);
    if (is_idle && !testing->unassigned_count)
        end_attempt(testing, OUTCOME_DONE, NULL);
    else
        share_out_tests(testing);
}

/* A repeat on a like machine uses the build that there is. */
static void choose_build(struct test_results *results, const struct backend *backend,
                         bool is_wanted_again)
{
    static uint64_t serial;
    char *kind =
        xasprintf("%s %s", backend_config(backend)->adapter->name, backend_config(backend)->group);

    if (!text_equal(kind, results->built_for)) {
        free(results->build_path);
        results->build_path = backend_judge(backend)->keeps_builds && is_wanted_again
                                  ? xasprintf("%s/build-%" PRIu64, results->plan->folder, ++serial)
                                  : NULL;
        text_replace(&results->built_for, kind);
    }
    free(kind);
}

struct call *executor_attempt_start(struct test_results *results, struct attempt *attempt,
                                    struct executor_options options)
{
    struct executor_attempt *testing = xcalloc(1, sizeof *testing);
    size_t count = results->plan->package->test_count;

    *testing = (struct executor_attempt){
        .call = {executor_attempt_free},
        .results = results,
        .attempt = attempt,
        .options = options,
        .next_step = timer_new(backend_context(attempt->backend)->loop, take_next_step, testing),
        .unassigned = xcalloc(count, sizeof *testing->unassigned),
        .min_share = MIN_SHARE,
        .has_result = xcalloc(count, sizeof *testing->has_result)};
    for (size_t i = 0; i < count; i++) {
        testing->has_result[i] = !results->rows[i].is_due;
        if (results->rows[i].is_due)
            testing->unassigned[testing->unassigned_count++] = i;
    }
    text_replace(&results->broken, NULL);
    choose_build(results, attempt->backend,
                 options.may_spread || options.may_be_repeated || options.stops_early);
    testing->options.stops_early &= results->build_path != NULL;
    if (testing->options.stops_early)
        skipping_sort(results->plan->package, testing->unassigned, testing->unassigned_count);
    test_results_add_backend(results, backend_config(attempt->backend)->name);
    timer_set(testing->next_step, 0); /* by then the pool has placed all the work that it can */
    return &testing->call;
}
