/* Judges that answer, but wrongly: slow ones, and ones that kill runs or lose output. */
#include "tests/unit/simulation/simulation.h"

#include "protocol/base/text.h"

#define SLOW_RUN_MS (4 * SIM_LIMIT_MS)

static struct sim_judge judges[3];
static struct sim_package ten_tests = {.tests = 10}, forty_tests = {.tests = 40};

static void start(uint64_t seed, size_t count, int64_t slots)
{
    static const char *const names[] = {"a", "b", "c"};

    sim_reset(seed);
    for (size_t i = 0; i < count; i++) {
        judges[i] = (struct sim_judge){.name = names[i], .slots = slots};
        sim_add_judge(&judges[i]);
    }
    sim_start();
    fake_loop_run_for(SECOND_MS);
}

static const struct health_status *status_of(size_t judge)
{
    return backend_status(sim_backend(&judges[judge]));
}

static const char *verdict_due(const struct sim_job *job)
{
    static const char *const verdicts[] = {"Accepted", "Wrong answer", "Compilation error",
                                           "Memory limit exceeded"};

    return job->run_ms > SIM_LIMIT_MS ? "Time limit exceeded" : verdicts[job->behaviour];
}

/* A third of them are truly wrong, slow or too large. The others take up to 70% of their limit. */
static void submit_any(void)
{
    uint32_t kind = fake_random(12);

    sim_submit((struct sim_job){.behaviour = kind < 3 ? kind + 1 : BEHAVES_RIGHT,
                                .run_ms = kind == 3
                                              ? SIM_LIMIT_MS + 1 + fake_random(2 * SIM_LIMIT_MS)
                                              : 1 + fake_random(SIM_LIMIT_MS * 7 / 10)});
}

static void change_sickness(struct sim_judge *judge)
{
    uint32_t kind = fake_random(8);

    judge->slowness = kind == 0 ? 3 : 1;
    judge->kills_one_in = kind == 1 ? 5 : 0;
    judge->cuts_one_in = kind == 2 ? 1 + 4 * fake_random(2) : 0;
    judge->missing_language = kind == 3 ? "python3" : NULL;
}

static void no_sickness_changes_a_verdict(void **state)
{
    const char *seeds = getenv("AJ_TEST_SEEDS"); /* FIRST-LAST */
    char *dash;
    uint64_t first = strtoull(seeds ? seeds : "1-6", &dash, 10);

    (void)state;
    for (uint64_t seed = first; seed <= strtoull(dash + 1, NULL, 10); seed++) {
        size_t count = 1 + seed % 3;

        start(seed, count, 4);
        for (int i = 0; i < 200; i++) {
            if (i % 10 == 0)
                change_sickness(&judges[fake_random(count)]);
            submit_any();
            fake_loop_run_for(fake_random(800));
        }
        for (size_t i = 0; i < count; i++) {
            judges[i].slowness = judges[i].kills_one_in = judges[i].cuts_one_in = 0;
            judges[i].missing_language = NULL;
        }
        sim_finish(NULL, 10 * MINUTE_MS);
        for (const struct sim_job *job = sim.submitted; job < sim.submitted + sim.job_count; job++)
            if (!text_equal(job->verdict, verdict_due(job)) ||
                job->score != (text_equal(job->verdict, "Accepted") ? 100 : 0))
                fail_msg("seed %d: job %s got \"%s\" and %g points, and not %s", (int)seed, job->id,
                         job->verdict, job->score, verdict_due(job));
        sim_stop();
    }
}

static void one_confirmed_loss_settles_a_group(void **state)
{
    (void)state;
    start(1, 2, 1);
    struct sim_job *slow =
        sim_submit((struct sim_job){.package = &forty_tests, .run_ms = SLOW_RUN_MS});
    sim_finish(slow, 3 * MINUTE_MS);
    assert_string_equal(slow->verdict, "Time limit exceeded");
    assert_int_equal(slow->runs, 40 + 2);
    assert_true(judges[0].calls == 1 && judges[1].calls == 1);

    struct sim_job *wrong =
        sim_submit((struct sim_job){.package = &forty_tests, .behaviour = BEHAVES_WRONG});
    sim_finish(wrong, MINUTE_MS);
    assert_int_equal(wrong->runs, 40);
    sim_stop();
}

static void a_time_limit_is_confirmed_on_the_fastest_backend(void **state)
{
    (void)state;
    sim_reset(1);
    judges[0] = (struct sim_judge){.name = "first", .slots = 1, .slowness = 3};
    judges[1] = (struct sim_judge){.name = "middling", .slots = 1, .slowness = 2, .priority = 1};
    judges[2] = (struct sim_judge){.name = "fast", .slots = 1, .priority = 2};
    for (size_t i = 0; i < COUNT_OF(judges); i++)
        sim_add_judge(&judges[i]);
    sim_start();
    struct sim_job *job = sim_submit((struct sim_job){.run_ms = 700});
    sim_finish(job, MINUTE_MS);
    assert_string_equal(job->verdict, "Accepted");
    assert_int_equal(judges[1].calls, 0);
    sim_stop();
}

static void a_slow_backend_is_out_until_it_recovers_or_is_accepted(void **state)
{
    (void)state;
    start(1, 2, 2);
    for (int accepts = 0; accepts <= 1; accepts++) {
        judges[0].slowness = 3;
        for (int i = 0; i < 70; i++) {
            sim_submit_many(4, (struct sim_job){.run_ms = 10});
            fake_loop_run_for(SECOND_MS);
        }
        assert_true(status_of(0)->sickness.is_sick);
        assert_contains(status_of(0)->last_error.text, "3.0 times slower");

        int calls = judges[0].calls;
        fake_loop_run_for(10 * MINUTE_MS);
        sim_submit_many(20, (struct sim_job){0});
        sim_finish(NULL, MINUTE_MS);
        assert_int_equal(judges[0].calls, calls);
        if (accepts)
            health_accept(backend_health(sim_backend(&judges[0])));
        else
            judges[0].slowness = 1;
        fake_loop_run_for(11 * SECOND_MS);
        assert_int_equal(status_of(0)->state, HEALTH_UP);
    }
    sim_stop();
}

static void the_only_backend_judges_fairly_when_it_stays_slow(void **state)
{
    (void)state;
    start(1, 1, 2);
    judges[0].slowness = 3;
    for (int i = 0; i < 40; i++)
        submit_any();
    sim_finish(NULL, 5 * MINUTE_MS);
    for (size_t i = 0; i < sim.job_count; i++) {
        assert_string_equal(sim.submitted[i].verdict, verdict_due(&sim.submitted[i]));
        assert_int_equal(sim.submitted[i].failures, 0);
    }
    sim_stop();
}

static void a_slow_solution_gains_nothing_when_a_slow_backend_recovers(void **state)
{
    (void)state;
    start(1, 1, 2);
    judges[0].slowness = 3;
    sim_finish(sim_submit((struct sim_job){.run_ms = 700}), 2 * MINUTE_MS);
    judges[0].slowness = 1;
    struct sim_job *job = sim_submit((struct sim_job){.run_ms = 2 * SIM_LIMIT_MS});
    sim_finish(job, MINUTE_MS);
    assert_string_equal(job->verdict, "Time limit exceeded");
    sim_stop();
}

static void the_only_backend_gives_no_loss_while_it_kills_runs(void **state)
{
    (void)state;
    start(1, 1, 2);
    judges[0].kills_one_in = 5;
    sim_submit_many(40, (struct sim_job){0});
    fake_loop_run_for(4 * MINUTE_MS);
    assert_in_range(sim_count_verdicts("Accepted"), 15, 40);
    assert_int_equal(sim_count_verdicts("Runtime error"), 0);
    judges[0].kills_one_in = 0;
    sim_finish(NULL, 30 * SECOND_MS);
    assert_int_equal(sim_count_verdicts("Accepted"), 40);
    sim_stop();
}

static void a_backend_that_is_often_overruled_is_taken_out(void **state)
{
    (void)state;
    start(1, 2, 2);
    judges[0].overstates_memory = true;
    sim_submit_many(60, (struct sim_job){0});
    sim_finish(NULL, MINUTE_MS);
    assert_int_equal(sim_count_verdicts("Accepted"), 60);
    assert_true(status_of(0)->sickness.is_sick && !status_of(1)->sickness.is_sick);
    assert_contains(status_of(0)->last_error.text, "often overruled");
    sim_stop();
}

static void a_few_erratic_programs_take_no_backend_out(void **state)
{
    (void)state;
    start(1, 2, 2);
    for (int i = 0; i < 600; i++)
        sim_submit((struct sim_job){.run_ms = 10, .too_large_on = i % 31 ? NULL : &judges[0]});
    sim_finish(NULL, MINUTE_MS);
    assert_true(status_of(0)->sickness.overruled >= 5 && status_of(0)->outages == 0);
    sim_stop();
}

static void checks_take_a_small_part_of_a_busy_backend(void **state)
{
    (void)state;
    for (uint32_t failing = 0; failing <= 1; failing++) {
        start(1, 1, 1 + 3 * failing);
        judges[0].busy_ms = judges[0].probing_ms = 0;
        for (uint32_t i = 0; i < 200; i++)
            sim_submit(
                (struct sim_job){.package = &ten_tests,
                                 .run_ms = 40,
                                 .behaviour = failing && i % 2 ? BEHAVES_WRONG : BEHAVES_RIGHT});
        sim_finish(NULL, 3 * MINUTE_MS);
        assert_in_range(judges[0].probing_ms, 1, judges[0].busy_ms * (failing ? 6 : 1) / 100);
        sim_stop();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_confirmed_loss_settles_a_group),
        cmocka_unit_test(a_time_limit_is_confirmed_on_the_fastest_backend),
        cmocka_unit_test(a_slow_backend_is_out_until_it_recovers_or_is_accepted),
        cmocka_unit_test(the_only_backend_judges_fairly_when_it_stays_slow),
        cmocka_unit_test(a_slow_solution_gains_nothing_when_a_slow_backend_recovers),
        cmocka_unit_test(the_only_backend_gives_no_loss_while_it_kills_runs),
        cmocka_unit_test(a_backend_that_is_often_overruled_is_taken_out),
        cmocka_unit_test(a_few_erratic_programs_take_no_backend_out),
        cmocka_unit_test(checks_take_a_small_part_of_a_busy_backend),
        cmocka_unit_test(no_sickness_changes_a_verdict),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
