/* Hours, drains and the cap on slots. The clock starts on a Tuesday, at 22:13 UTC. */
#include "tests/unit/simulation/simulation.h"

#include <time.h>

static struct sim_judge lent, own;
static struct hours hours;

static int start(void **state)
{
    struct error error;

    (void)state;
    setenv("TZ", "UTC0", 1);
    tzset();
    lent = (struct sim_judge){.name = "lent", .slots = 4, .languages = {"python3"}};
    own = (struct sim_judge){.name = "own", .slots = 4, .languages = {"cpp17-gcc"}};
    hours = (struct hours){0};
    assert_true(hours_add(&hours, "Tue 23:00-01:00", &error));
    sim_reset(1);
    sim_add_judge(&lent);
    sim_add_judge(&own);
    return 0;
}

static int stop(void **state)
{
    (void)state;
    sim_stop();
    return 0;
}

static void run_until(int64_t hour, int64_t minute)
{
    fake_loop_run_for((hour * HOUR_MS + minute * MINUTE_MS - clock_wall_ms() % DAY_MS + DAY_MS) %
                      DAY_MS);
}

static void a_job_waits_on_its_lease_for_the_hours_to_begin(void **state)
{
    (void)state;
    sim.config.backends[0].hours = &hours;
    sim_start();
    struct sim_job *job = sim_submit((struct sim_job){0});

    run_until(22, 59);
    assert_true(job->is_leased && !lent.probes && !lent.calls);
    sim_finish(job, MINUTE_MS + 5 * SECOND_MS);
    assert_string_equal(job->verdict, "Accepted");
    assert_int_equal(job->deliveries, 1);
}

static void work_under_way_ends_and_the_machine_is_then_left_alone(void **state)
{
    (void)state;
    sim.config.backends[0].hours = &hours;
    sim_start();
    run_until(0, 59);
    sim_submit_many(400, (struct sim_job){.run_ms = 900});
    fake_loop_run_for(MINUTE_MS + 10 * SECOND_MS);
    int calls = lent.calls, probes = lent.probes;

    assert_int_equal(sim_count_verdicts("Accepted"), calls);
    assert_in_range(calls, 100, 140);
    lent.is_down = true;
    fake_loop_run_for(HOUR_MS);
    assert_true(lent.calls == calls && lent.probes == probes);
    for (size_t i = 0; i < sim.job_count; i++)
        assert_int_equal(sim.submitted[i].failures, 0);
}

static void a_machine_that_is_off_in_its_hours_is_a_fault(void **state)
{
    (void)state;
    sim.config.backends[0].hours = &hours;
    lent.is_down = true;
    sim_start();
    struct sim_job *job = sim_submit((struct sim_job){0});

    run_until(23, 4);
    assert_int_equal(job->failures, 0);
    run_until(23, 6);
    assert_int_equal(job->failures, 1);
}

static void max_slots_caps_the_work_and_the_claims(void **state)
{
    int most_running = 0, most_leased = 0;

    (void)state;
    sim.config.pool.max_slots = 3;
    sim_start();
    fake_loop_run_for(5 * SECOND_MS);
    for (int i = 0; i < 200; i++)
        sim_submit((struct sim_job){.language = i % 2 ? NULL : "cpp17-gcc", .run_ms = 400});
    for (int i = 0; i < 200; i++) {
        fake_loop_run_for(100);
        most_running = MAX(most_running, lent.running + own.running);
        most_leased = MAX(most_leased, sim_count_leased());
    }
    assert_int_equal(most_running, 3);
    assert_in_range(most_leased, 3, 12);
    sim_finish(NULL, MINUTE_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_job_waits_on_its_lease_for_the_hours_to_begin, start,
                                        stop),
        cmocka_unit_test_setup_teardown(work_under_way_ends_and_the_machine_is_then_left_alone,
                                        start, stop),
        cmocka_unit_test_setup_teardown(a_machine_that_is_off_in_its_hours_is_a_fault, start, stop),
        cmocka_unit_test_setup_teardown(max_slots_caps_the_work_and_the_claims, start, stop),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
