/* Slots, routing and health. */
#include "tests/unit/simulation/simulation.h"

static void every_slot_is_filled_none_is_exceeded_and_little_is_held(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 5; seed++) {
        sim_reset(seed);
        struct sim_judge small = {.name = "small", .slots = 1 + fake_random(3)};
        struct sim_judge large = {.name = "large", .slots = 4 + fake_random(8)};
        int64_t slots = small.slots + large.slots;

        sim_add_judge(&small);
        sim_add_judge(&large);
        for (int i = 0; i < 100; i++)
            sim_submit((struct sim_job){.run_ms = 300 + fake_random(400)});
        sim_start();
        for (int i = 0; i < 50; i++) {
            fake_loop_run_for(100);
            assert_in_range(sim_count_leased() - sim.jobs.counts[JOB_DELIVERING], 0, 2 * slots);
            if (i >= 10)
                assert_int_equal(small.running + large.running, slots);
        }
        sim_finish(NULL, MINUTE_MS);
        assert_int_equal(sim_count_verdicts("Accepted"), 100);
        assert_true(small.most_running == small.slots && large.most_running == large.slots);
        sim_stop();
    }
}

static void overflow_is_used_only_while_the_better_tier_is_full(void **state)
{
    struct sim_judge first = {.name = "first", .slots = 2};
    struct sim_judge spare = {.name = "spare", .slots = 2, .priority = 1};

    (void)state;
    sim_reset(1);
    sim_add_judge(&spare);
    sim_add_judge(&first);
    sim_start();
    for (int i = 0; i < 5; i++)
        sim_finish(sim_submit((struct sim_job){0}), SECOND_MS);
    assert_int_equal(spare.calls, 0);

    sim_submit_many(3, (struct sim_job){.run_ms = 900});
    sim_finish(NULL, 3 * SECOND_MS);
    assert_int_equal(spare.calls, 1);
    sim_stop();
}

static void outages_at_any_moment_cost_no_verdict(void **state)
{
    static const char *const verdicts[] = {"Accepted", "Wrong answer", "Compilation error"};

    (void)state;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        struct sim_judge judges[] = {{.name = "a", .slots = 2}, {.name = "b", .slots = 3}};

        sim_reset(seed);
        sim_add_judge(&judges[0]);
        sim_add_judge(&judges[1]);
        sim_start();
        for (int i = 0; i < 60; i++) {
            sim_submit((struct sim_job){.behaviour = fake_random(3)});
            fake_loop_run_for(fake_random(400));
            judges[fake_random(2)].is_down = fake_random(5) == 0;
            judges[fake_random(2)].is_busy = fake_random(10) == 0;
            sim.server_is_down = fake_random(10) == 0;
            sim_set_redis_down(fake_random(10) == 0);
        }
        for (size_t i = 0; i < COUNT_OF(judges); i++)
            judges[i].is_down = judges[i].is_busy = false;
        sim.server_is_down = false;
        sim_set_redis_down(false);
        sim_finish(NULL, 2 * MINUTE_MS);
        for (size_t i = 0; i < sim.job_count; i++)
            assert_string_equal(sim.submitted[i].verdict, verdicts[sim.submitted[i].behaviour]);
        assert_true(judges[0].most_running <= 2 && judges[1].most_running <= 3);
        sim_stop();
    }
}

static void a_backend_that_is_down_gets_probes_and_no_jobs(void **state)
{
    struct sim_judge judge = {.name = "judge", .slots = 4, .is_down = true};

    (void)state;
    sim_reset(1);
    sim_add_judge(&judge);
    sim_start();
    sim_submit_many(5, (struct sim_job){0});
    fake_loop_run_for(HOUR_MS);
    assert_int_equal(judge.calls + sim_count_leased(), 0);
    assert_in_range(judge.probes, HOUR_MS / (10 * SECOND_MS), HOUR_MS / (5 * SECOND_MS));

    judge.is_down = false;
    sim_finish(NULL, 11 * SECOND_MS);
    assert_int_equal(sim_count_verdicts("Accepted"), 5);
    sim_stop();
}

static void patience_runs_only_while_no_backend_works(void **state)
{
    struct sim_judge judge = {.name = "judge", .slots = 1};

    (void)state;
    sim_reset(1);
    sim.config.jobs.patience_ms = SECOND_MS;
    sim_add_judge(&judge);
    sim_start();
    sim_submit_many(3, (struct sim_job){.run_ms = 900});
    sim_finish(NULL, MINUTE_MS);
    for (size_t i = 0; i < sim.job_count; i++)
        assert_int_equal(sim.submitted[i].failures, 0);

    judge.is_busy = true;
    struct sim_job *job = sim_submit((struct sim_job){0});
    sim_finish(job, MINUTE_MS);
    assert_contains(job->failure.text, "no working backend for 1s; judge is busy");
    sim_stop();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_slot_is_filled_none_is_exceeded_and_little_is_held),
        cmocka_unit_test(overflow_is_used_only_while_the_better_tier_is_full),
        cmocka_unit_test(outages_at_any_moment_cost_no_verdict),
        cmocka_unit_test(a_backend_that_is_down_gets_probes_and_no_jobs),
        cmocka_unit_test(patience_runs_only_while_no_backend_works),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
