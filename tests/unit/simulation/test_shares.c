/* How one job's tests are shared out, and which of them are skipped. */
#include "tests/unit/simulation/simulation.h"

#include "protocol/base/text.h"

#define GROUP_TESTS 20

static struct sim_judge judges[2];
static struct sim_package package = {.tests = (size_t)2 * GROUP_TESTS};

static void start(uint64_t seed, size_t count, int64_t slots, bool stops_early)
{
    static const char *const names[] = {"a", "b"};

    sim_reset(seed);
    sim.config.judging.stop_early = stops_early;
    for (size_t i = 0; i < count; i++) {
        judges[i] = (struct sim_judge){.name = names[i], .slots = slots, .keeps_builds = true};
        sim_add_judge(&judges[i]);
    }
    sim_start();
    fake_loop_run_for(SECOND_MS);
}

static void a_slot_that_finishes_early_takes_more_tests(void **state)
{
    (void)state;
    start(1, 1, 2, false);
    /* The two slots get tests in turn, so that one of them meets all the heavy ones. */
    struct sim_job *job = sim_submit(
        (struct sim_job){.package = &package, .run_ms = 10, .slow_tests = {0x55555, 0x55555}});
    sim_finish(job, 2 * MINUTE_MS);

    int64_t heavy_ms = GROUP_TESTS * run_stop_time_ms(SIM_LIMIT_MS);
    assert_in_range(job->finished_at - job->submitted_at, heavy_ms / 2, heavy_ms * 3 / 4);
    sim_stop();
}

static void a_lost_group_is_not_run_to_its_end(void **state)
{
    (void)state;
    start(1, 1, 1, true);
    struct sim_job *right = sim_submit((struct sim_job){.package = &package});
    struct sim_job *half = sim_submit((struct sim_job){.package = &package, .wrong_tests = {1}});
    struct sim_job *slow =
        sim_submit((struct sim_job){.package = &package, .slow_tests = {~0U, ~0U}});

    sim_finish(NULL, 2 * MINUTE_MS);
    assert_true(right->runs == 2 * GROUP_TESTS && right->score == 100);
    assert_true(half->runs == 4 + GROUP_TESTS && half->score == 50);
    assert_true(slow->runs == 8 + 2 && slow->score == 0);
    sim_stop();
}

static void add_slots(void)
{
    sim.config.backends[0].slots = 4;
}

static void slots_may_come_free_just_as_the_first_share_starts(void **state)
{
    (void)state;
    start(1, 1, 1, true);
    judges[0].on_job_call = add_slots;
    struct sim_job *job = sim_submit((struct sim_job){.package = &package});

    sim_finish(job, MINUTE_MS);
    assert_true(job->runs == 2 * GROUP_TESTS && job->score == 100);
    assert_int_equal(judges[0].most_running, 4);
    sim_stop();
}

static uint32_t some_tests(void)
{
    uint32_t tests = 0;

    for (uint32_t count = fake_random(3) ? 0 : 2; count > 0; count--)
        tests |= 1U << fake_random(GROUP_TESTS);
    return tests;
}

static void check_result(const struct sim_job *job, uint64_t seed)
{
    const char *verdict = "Accepted";
    double score = 100;

    for (int group = 1; group >= 0; group--) {
        uint32_t lost = job->wrong_tests[group] | job->slow_tests[group];

        if (lost) {
            score -= 50;
            verdict =
                lost & -lost & job->wrong_tests[group] ? "Wrong answer" : "Time limit exceeded";
        }
    }
    if (!text_equal(job->verdict, verdict) || job->score != score)
        fail_msg("seed %d: job %s got \"%s\" and %g points, and not %s and %g", (int)seed, job->id,
                 job->verdict, job->score, verdict, score);
}

static void stopping_early_changes_no_result_on_sick_judges(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        size_t count = 1 + seed % 2;

        start(seed, count, 4, true);
        for (int i = 0; i < 40; i++) {
            struct sim_judge *judge = &judges[fake_random(count)];
            struct sim_job job = {.package = &package, .run_ms = 1 + fake_random(SIM_LIMIT_MS / 2)};

            if (i % 4 == 0) {
                judge->slowness = fake_random(4) ? 1 : 3;
                judge->kills_one_in = fake_random(4) ? 0 : 5;
            }
            for (int group = 0; group < 2; group++) {
                job.slow_tests[group] = some_tests();
                job.wrong_tests[group] = some_tests() & ~job.slow_tests[group];
            }
            sim_submit(job);
            fake_loop_run_for(fake_random(6 * SECOND_MS));
        }
        for (size_t i = 0; i < count; i++)
            judges[i].slowness = judges[i].kills_one_in = 0;
        sim_finish(NULL, 20 * MINUTE_MS);
        for (size_t i = 0; i < sim.job_count; i++)
            check_result(&sim.submitted[i], seed);
        sim_stop();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slot_that_finishes_early_takes_more_tests),
        cmocka_unit_test(a_lost_group_is_not_run_to_its_end),
        cmocka_unit_test(slots_may_come_free_just_as_the_first_share_starts),
        cmocka_unit_test(stopping_early_changes_no_result_on_sick_judges),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
