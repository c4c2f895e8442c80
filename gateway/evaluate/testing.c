#include "gateway/evaluate/testing.h"

#include <inttypes.h>
#include <sys/param.h>
#include <utlist.h>

#include "gateway/evaluate/shift.h"
#include "protocol/base/text.h"
#include "protocol/problem/outcome.h"

#define MIN_SHARE ((size_t)4) /* fewer tests are not worth a call */
#define REDEAL_MS 50          /* while slots are about to be ready */

static const char refused_in_error[] = "it refused a source that does compile";

struct helper {
    struct testing *testing;
    struct call *call; /* for its slot, and then its attempt */
    struct attempt *attempt;
    const char *backend;
    size_t *tests;
    size_t count;
    bool refused;
    struct helper *prev, *next;
};

struct testing {
    struct call call;
    struct sheet *sheet;
    struct attempt *attempt;
    struct testing_options options;
    char *build_path;
    struct timer *dealing;

    size_t *undealt;
    size_t undealt_count;
    struct call *leading;
    bool leads_runs; /* and not just a build */
    struct helper *helpers;
    bool led;          /* a shift of the lead has ended */
    bool lead_refused; /* the source, in the first */
    bool helper_compiled;
    bool doubtful; /* of the lead's shifts, one might have come from a broken backend */
};

static void helper_free(struct helper *helper)
{
    DL_DELETE(helper->testing->helpers, helper);
    call_cancel(&helper->call);
    free(helper->tests);
    free(helper);
}

static void testing_free(struct call *call)
{
    struct testing *testing = (struct testing *)call;
    struct helper *helper, *next;

    call_cancel(&testing->leading);
    DL_FOREACH_SAFE (testing->helpers, helper, next)
        helper_free(helper);
    timer_free(testing->dealing);
    free(testing->build_path);
    free(testing->undealt);
    free(testing);
}

static void finish(struct testing *testing, enum outcome outcome, const char *why)
{
    struct attempt *attempt = testing->attempt;
    struct shift_report report = {.outcome = outcome, .why = why, .proven = !testing->doubtful};

    testing_free(&testing->call);
    shift_end_attempt(attempt, &report);
}

static void note_backend(struct sheet *sheet, const char *backend)
{
    if (!string_list_has(&sheet->backends, backend))
        string_list_add(&sheet->backends, backend);
}

/* Takes tests from all over the list, since the heavy ones tend to stand together. */
static size_t *take_share(struct testing *testing, size_t count)
{
    size_t *share = xcalloc(count, sizeof *share);
    size_t total = testing->undealt_count, taken = 0;

    testing->undealt_count = 0;
    for (size_t i = 0; i < total; i++) {
        if (taken < count && taken * total <= i * count)
            share[taken++] = testing->undealt[i];
        else
            testing->undealt[testing->undealt_count++] = testing->undealt[i];
    }
    return share;
}

static void on_lead_done(void *context, const struct shift_report *report)
{
    struct testing *testing = context;
    struct sheet *sheet = testing->sheet;
    const struct program *program = report->program;

    testing->leading = NULL;
    if (report->outcome != OUTCOME_DONE) {
        finish(testing, report->outcome, report->why);
        return;
    }
    if (testing->led && program->refused) {
        finish(testing, OUTCOME_FAILED, refused_in_error);
        return;
    }
    if (!testing->led) {
        testing->lead_refused = program->refused;
        text_replace(&sheet->build_log, program->build_log);
        text_replace(&sheet->compiler, program->compiler);
    }
    testing->led = true;
    testing->doubtful |=
        program->refused || sheet->broken || (testing->leads_runs && !report->proven);
    if (sheet->broken)
        finish(testing, OUTCOME_DONE, NULL);
    else
        timer_set(testing->dealing, 0);
}

static void lead(struct testing *testing, size_t count)
{
    size_t *share = take_share(testing, count);

    testing->leads_runs = count > 0;
    testing->leading = shift_solve(testing->sheet, testing->attempt, testing->build_path, share,
                                   count, on_lead_done, testing);
    free(share);
}

static void on_helper_shift(void *context, const struct shift_report *report)
{
    struct helper *helper = context;
    struct sheet *sheet = helper->testing->sheet;

    /* Only the lead's word condemns a solution or an interactor. */
    helper->refused = report->program->refused || sheet->broken;
    text_replace(&sheet->broken, NULL);
    helper->testing->helper_compiled |= report->outcome == OUTCOME_DONE && !helper->refused;
    if (helper->refused)
        attempt_end(helper->attempt, report->outcome, report->why);
    else
        shift_end_attempt(helper->attempt, report);
}

static struct call *start_helper_shift(void *context, struct attempt *attempt)
{
    struct helper *helper = context;
    struct testing *testing = helper->testing;

    helper->attempt = attempt;
    helper->backend = attempt->member->judge_setup.name;
    return shift_solve(testing->sheet, attempt, testing->build_path, helper->tests, helper->count,
                       on_helper_shift, helper);
}

static void dismiss(struct helper *helper, bool did_its_tests)
{
    struct testing *testing = helper->testing;

    helper->call = NULL;
    if (did_its_tests) {
        note_backend(testing->sheet, helper->backend);
    } else {
        testing->options.may_spread = false;
        for (size_t i = 0; i < helper->count; i++)
            testing->undealt[testing->undealt_count++] = helper->tests[i];
    }
    helper_free(helper);
    timer_set(testing->dealing, 0);
}

static void on_helper_done(void *context, enum outcome outcome, const char *why)
{
    struct helper *helper = context;

    if (outcome != OUTCOME_DONE)
        log_warning("job %s: %s, which had some of its tests, %s: %s",
                    helper->testing->attempt->job_id, helper->backend, outcome_verb(outcome), why);
    dismiss(helper, outcome == OUTCOME_DONE && !helper->refused);
}

static void on_helper_slot(void *context, struct slot *slot)
{
    struct helper *helper = context;
    struct attempt_listener listener = {.done = on_helper_done, .context = helper};

    if (slot)
        helper->call = &attempt_start(slot, helper->testing->options.demand->language,
                                      start_helper_shift, helper, listener)
                            ->call;
    else
        dismiss(helper, false);
}

static void add_helper(struct testing *testing, struct member *member, size_t count)
{
    struct helper *helper = xcalloc(1, sizeof *helper);

    *helper =
        (struct helper){.testing = testing, .tests = take_share(testing, count), .count = count};
    DL_APPEND(testing->helpers, helper);
    helper->call = slot_ask(member, testing->attempt->job_id, false, on_helper_slot, helper);
}

static struct spare_slots spare_slots(const struct testing *testing)
{
    const struct testing_options *options = &testing->options;

    return options->may_spread
               ? pool_spare_slots(options->pool, testing->attempt->member, options->demand)
               : (struct spare_slots){0};
}

static void deal_tests(struct testing *testing)
{
    while (testing->undealt_count) {
        struct spare_slots spare = spare_slots(testing);
        size_t left = testing->undealt_count;
        size_t takers = MIN((size_t)spare.count + !testing->leading, MAX(left / MIN_SHARE, 1));

        if (testing->leading && !spare.member) {
            if (spare.count)
                timer_set(testing->dealing, REDEAL_MS);
            return;
        }
        /* One build is to serve them all. */
        if (!testing->led && testing->build_path && takers > 1) {
            lead(testing, 0);
            return;
        }
        size_t share = (left + MAX(takers, 1) - 1) / MAX(takers, 1);
        if (testing->leading)
            add_helper(testing, spare.member, share);
        else
            lead(testing, share);
    }
}

/* A wrong token is no such case. */
static bool is_narrow_miss(const struct sheet *sheet, size_t test)
{
    const struct plan *plan = sheet->plan;
    struct run_limits limits = package_test_limits(plan->package, test, plan->solution.language);

    return !sheet->rows[test].retried && !sheet->records[test].comparison.stops_program &&
           outcome_is_narrow_miss(&sheet->records[test].run, &limits);
}

/* As far as can be told without a checker's word. */
static bool is_lost_anyway(const struct sheet *sheet, const struct package_group *group)
{
    for (size_t test = group->first_test; test < group->first_test + group->test_count; test++) {
        const struct test_record *record = &sheet->records[test];
        bool is_wrong = !sheet->plan->checker.language && !record->comparison.equal;

        if (!is_narrow_miss(sheet, test) &&
            (record->run.status != RUN_EXITED || record->run.exit_code || is_wrong))
            return true;
    }
    return false;
}

static void take_back_narrow_misses(struct testing *testing, bool of_lost_groups)
{
    struct sheet *sheet = testing->sheet;
    const struct package *package = sheet->plan->package;

    for (const struct package_group *group = package->groups;
         group < package->groups + package->group_count; group++) {
        if (is_lost_anyway(sheet, group) != of_lost_groups)
            continue;
        for (size_t test = group->first_test; test < group->first_test + group->test_count;
             test++) {
            if (testing->options.retries == 0 || !is_narrow_miss(sheet, test))
                continue;
            sheet->rows[test].retried = true;
            testing->undealt[testing->undealt_count++] = test;
            testing->options.retries--;
            testing->options.may_spread = false;
        }
    }
}

/* A compiler can be killed for reasons of the moment, so the helpers are heard first. */
static void conclude_refusal(struct testing *testing)
{
    if (testing->helper_compiled) {
        finish(testing, OUTCOME_FAILED, refused_in_error);
    } else if (!testing->helpers) {
        testing->sheet->refused = true;
        finish(testing, OUTCOME_DONE, NULL);
    }
}

static void deal(void *context)
{
    struct testing *testing = context;
    bool is_idle = !testing->leading && !testing->helpers;

    if (testing->lead_refused) {
        conclude_refusal(testing);
        return;
    }
    /* A busy machine must not cost a participant a test. Those that can still earn points go first.
     */
    if (is_idle && !testing->undealt_count) {
        take_back_narrow_misses(testing, false);
        take_back_narrow_misses(testing, true);
    }
    if (is_idle && !testing->undealt_count)
        finish(testing, OUTCOME_DONE, NULL);
    else
        deal_tests(testing);
}

struct call *testing_start(struct sheet *sheet, struct attempt *attempt,
                           struct testing_options options)
{
    static uint64_t serial;
    struct testing *testing = xcalloc(1, sizeof *testing);
    size_t count = sheet->plan->package->test_count;

    *testing = (struct testing){.call = {testing_free},
                                .sheet = sheet,
                                .attempt = attempt,
                                .options = options,
                                .dealing = timer_new(attempt->member->setup->loop, deal, testing),
                                .undealt = xcalloc(count, sizeof *testing->undealt),
                                .undealt_count = count};
    for (size_t i = 0; i < count; i++)
        testing->undealt[i] = i;
    if (attempt->member->backend->keeps_builds && (options.may_spread || options.retries > 0))
        testing->build_path = xasprintf("%s/build-%" PRIu64, sheet->plan->folder, ++serial);
    note_backend(sheet, attempt->member->config->name);
    timer_set(testing->dealing, 0); /* by then the pool has placed all the work that it can */
    return &testing->call;
}
