/* A passed test always counts. A lost one counts once its backend has passed a check after it. If
 * the backend proves sick instead, all that it failed is run again.
 *
 * A check can miss a fault that comes and goes. So the losses that such faults cause are run again
 * as well: a time limit, a memory limit, a kill, and an output that stops early. That is done only
 * where it decides the verdict or a group's points, and one confirmed loss settles a group.
 * - If the second run loses in the same way, the loss is confirmed, with the better time.
 * - After a time limit, any other outcome stands, as if it had been the first.
 * - After anything else, a third run decides. If that loses in a new way, it is as a first run.
 *
 * A refused source has had its probe already, but a compiler that was gone may have come back just
 * in time for that. So it is built once more. If its compiler may have been stopped, each build
 * needs a check as well. */
#include "gateway/evaluate/confirm.h"

#include <string.h>

#include "protocol/base/text.h"

#define MAX_REFUSALS 20
#define SLOW_BUILD_MS (8 * SECOND_MS) /* under any judge's limit on a build */

struct test_doubt {
    int repeats;
    bool is_open; /* the run below has been repeated, and not yet compared with the repeat */
    bool is_confirmed;
    bool awaits_third;
    enum test_reason reason;
    struct run_result run;
    int64_t raw_time_ms;
    const char *backend;
};

static size_t test_count(const struct test_results *results)
{
    return results->plan->package->test_count;
}

static enum test_reason reason_of(const struct test_results *results, size_t test)
{
    return test_results_outcome(results, test).reason;
}

/* A checker may also give a part of a test's points. */
static bool is_lost(const struct test_results *results, size_t test)
{
    struct test_outcome outcome = test_results_outcome(results, test);

    return !outcome.is_skipped && (outcome.reason != REASON_NONE || outcome.percentage < 100);
}

/* Whether it lost in the way that a run does when it is struck at random. */
static bool looks_struck(const struct test_results *results, size_t test)
{
    const struct test_record *record = &results->records[test];
    enum test_reason reason = reason_of(results, test);

    if (reason == REASON_RUNTIME_ERROR)
        return outcome_is_kill(&record->run);
    return reason == REASON_WRONG_ANSWER &&
           (results->rows[test].output_path ? results->rows[test].output_stamp.size == 0
                                            : record->comparison.is_cut_short);
}

static bool needs_repeat(const struct test_results *results, size_t test)
{
    enum test_reason reason = reason_of(results, test);

    return reason == REASON_TIME_LIMIT || reason == REASON_MEMORY_LIMIT ||
           looks_struck(results, test);
}

/* Vouching. */

/* A pass under stretched limits counts only if the machine is still that slow. */
static bool needs_vouching(const struct test_results *results, size_t test)
{
    return is_lost(results, test) || results->rows[test].was_stretched;
}

static unsigned scrutiny_for(const struct test_results *results, size_t test)
{
    enum run_status status = results->records[test].run.status;

    return (looks_struck(results, test) ? SCRUTINY_MANY_RUNS : 0) |
           (status == RUN_WALL_LIMIT || status == RUN_IDLE_LIMIT ? SCRUTINY_WAITING : 0);
}

static bool find_unvouched(const struct test_results *results, struct confirmation_need *need)
{
    bool has_passed_any = false;

    *need = (struct confirmation_need){.step = CONFIRMATION_VOUCH, .loss.began = INT64_MAX};
    for (size_t test = 0; test < test_count(results); test++) {
        const struct test_row *row = &results->rows[test];

        has_passed_any |= row->backend && !is_lost(results, test);
        if (row->is_due || row->is_vouched || !needs_vouching(results, test) ||
            (need->backend && row->backend != need->backend))
            continue;
        need->backend = row->backend;
        need->loss.began = MIN(need->loss.began, row->began);
        need->loss.ended = MAX(need->loss.ended, row->ended);
        need->loss.scrutiny |= scrutiny_for(results, test);
        need->doubts_language |= reason_of(results, test) == REASON_RUNTIME_ERROR;
    }
    need->doubts_language |= !has_passed_any;
    return need->backend != NULL;
}

bool confirmation_take_vouching(struct confirmation *confirmation, struct test_results *results,
                                const char *backend, bool is_given)
{
    if (results->refused) {
        confirmation->is_build_checked = true;
        confirmation->counted_builds += is_given;
        return is_given || ++confirmation->refusals < MAX_REFUSALS;
    }
    for (size_t test = 0; test < test_count(results); test++) {
        struct test_row *row = &results->rows[test];

        if (row->is_due || row->backend != backend || !needs_vouching(results, test))
            continue;
        row->is_vouched = is_given;
        if (!is_given) {
            confirmation->doubts[test].is_confirmed = false;
            test_results_repeat(results, test, "its backend proved sick");
        }
    }
    if (!is_given)
        text_replace(&results->built_for, NULL);
    return is_given || ++confirmation->refusals < MAX_REFUSALS;
}

/* Repeats. */

static void keep_better_time(const struct test_doubt *doubt, struct test_results *results,
                             size_t test)
{
    if (doubt->run.time_ms < results->records[test].run.time_ms) {
        results->records[test].run = doubt->run;
        results->rows[test].raw_time_ms = doubt->raw_time_ms;
    }
}

/* A time just over the limit on one machine and just under it on another shows no fault. */
static bool is_overruled(const struct test_doubt *doubt, const struct test_results *results,
                         size_t test)
{
    return !is_lost(results, test) &&
           (doubt->reason != REASON_TIME_LIMIT || doubt->run.status == RUN_WALL_LIMIT ||
            doubt->run.status == RUN_IDLE_LIMIT ||
            doubt->run.time_ms > results->records[test].run.time_ms * 3 / 2);
}

static void compare_with_repeat(struct confirmation *confirmation, struct test_results *results,
                                struct pool *pool, size_t test)
{
    struct test_doubt *doubt = &confirmation->doubts[test];
    bool agrees = reason_of(results, test) == doubt->reason;
    bool was_third = doubt->awaits_third;

    doubt->is_open = false;
    doubt->is_confirmed = agrees;
    doubt->awaits_third = !agrees && !was_third && doubt->reason != REASON_TIME_LIMIT;
    if (agrees && doubt->reason == REASON_TIME_LIMIT)
        keep_better_time(doubt, results, test);
    /* One job's tests fail or pass together, so they count once. */
    if (!doubt->awaits_third && !confirmation->has_told_pool &&
        is_overruled(doubt, results, test)) {
        pool_note_overruling(pool, doubt->backend, results->rows[test].backend);
        confirmation->has_told_pool = true;
    }
    confirmation->has_overruled |= !agrees;
}

static bool is_in_doubt(const struct confirmation *confirmation, const struct test_results *results,
                        size_t test, int64_t max_repeats)
{
    const struct test_doubt *doubt = &confirmation->doubts[test];

    return doubt->repeats < max_repeats &&
           (doubt->awaits_third || (!doubt->is_confirmed && needs_repeat(results, test)));
}

/* One round repeats only what one backend failed, so that all of it can go elsewhere. */
static void repeat(struct confirmation *confirmation, struct test_results *results, size_t test,
                   struct confirmation_need *need)
{
    struct test_doubt *doubt = &confirmation->doubts[test];
    const struct test_row *row = &results->rows[test];
    const char *backend = doubt->awaits_third ? doubt->backend : row->backend;

    if (need->backend && backend != need->backend)
        return;
    if (!doubt->awaits_third)
        *doubt = (struct test_doubt){.repeats = doubt->repeats,
                                     .reason = reason_of(results, test),
                                     .run = results->records[test].run,
                                     .raw_time_ms = row->raw_time_ms,
                                     .backend = backend};
    doubt->is_open = true;
    doubt->repeats++;
    need->step = CONFIRMATION_REPEAT;
    need->backend = backend;
    need->is_for_time |= doubt->reason == REASON_TIME_LIMIT;
    test_results_repeat(results, test,
                        doubt->awaits_third ? "two runs disagreed" : "to confirm the loss");
}

/* `decides_verdict` says that no test before the group has failed, and is kept up to date. */
static void repeat_in_group(struct confirmation *confirmation, struct test_results *results,
                            const struct package_group *group, int64_t max_repeats,
                            bool *decides_verdict, struct confirmation_need *need)
{
    size_t end = group->first_test + group->test_count;
    bool decides_points = group->points > 0;

    for (size_t test = group->first_test; test < end; test++)
        if (reason_of(results, test) != REASON_NONE &&
            !is_in_doubt(confirmation, results, test, max_repeats))
            decides_points = false;

    for (size_t test = group->first_test; test < end; test++) {
        bool in_doubt = is_in_doubt(confirmation, results, test, max_repeats);

        if (in_doubt && (decides_points || *decides_verdict)) {
            repeat(confirmation, results, test, need);
            /* Once one loss has proved false, the others probably are too. */
            decides_points &= confirmation->has_overruled;
        }
        if (in_doubt || reason_of(results, test) != REASON_NONE)
            *decides_verdict = false;
    }
}

/* The compiler's words only ever ask for a check. They decide nothing. */
static bool may_have_been_stopped(const struct test_results *results)
{
    return results->refusal.ended - results->refusal.began > SLOW_BUILD_MS ||
           (results->build_log && strstr(results->build_log, "Killed"));
}

static struct confirmation_need confirm_refusal(struct confirmation *confirmation,
                                                struct test_results *results, int64_t max_repeats)
{
    struct confirmation_need need = {.step = CONFIRMATION_VOUCH, .loss = results->refusal};

    text_replace(&confirmation->built_on, results->backends.items[0]);
    need.backend = confirmation->built_on;
    need.loss.scrutiny = SCRUTINY_WAITING;
    if (may_have_been_stopped(results) && !confirmation->is_build_checked)
        return need;
    confirmation->counted_builds += !confirmation->is_build_checked;
    confirmation->is_build_checked = false;
    if (confirmation->counted_builds > MIN(max_repeats, 1))
        return (struct confirmation_need){.step = CONFIRMATION_DONE};
    results->is_repeat = false; /* so the next attempt starts afresh */
    need.step = CONFIRMATION_REPEAT;
    need.is_for_time = may_have_been_stopped(results);
    return need;
}

static bool has_due_test(const struct test_results *results)
{
    for (size_t test = 0; test < test_count(results); test++)
        if (results->rows[test].is_due)
            return true;
    return false;
}

struct confirmation_need confirmation_next(struct confirmation *confirmation,
                                           struct test_results *results, struct pool *pool,
                                           int64_t max_repeats)
{
    const struct package *package = results->plan->package;
    struct confirmation_need need;
    bool decides_verdict = true;

    if (results->refused)
        return confirm_refusal(confirmation, results, max_repeats);
    if (!confirmation->doubts)
        confirmation->doubts = xcalloc(package->test_count, sizeof *confirmation->doubts);
    if (find_unvouched(results, &need))
        return need;
    if (has_due_test(results))
        return (struct confirmation_need){.step = CONFIRMATION_REPEAT};

    for (size_t test = 0; test < package->test_count; test++)
        if (confirmation->doubts[test].is_open)
            compare_with_repeat(confirmation, results, pool, test);
    need = (struct confirmation_need){.step = CONFIRMATION_DONE};
    for (size_t i = 0; i < package->group_count; i++)
        repeat_in_group(confirmation, results, &package->groups[i], max_repeats, &decides_verdict,
                        &need);
    return need;
}

void confirmation_clear(struct confirmation *confirmation)
{
    free(confirmation->doubts);
    free(confirmation->built_on);
    *confirmation = (struct confirmation){0};
}
