/* Leases, and what a job keeps through outages. */
#include "tests/unit/simulation/simulation.h"

static struct sim_judge judge;

static int start(void **state)
{
    (void)state;
    judge = (struct sim_judge){.name = "judge", .kind = ADAPTER_GRADER, .slots = 4};
    sim_reset(1);
    sim_add_judge(&judge);
    sim_start();
    return 0;
}

static int stop(void **state)
{
    (void)state;
    sim_stop();
    return 0;
}

static int64_t lease_left_ms(const struct sim_job *job)
{
    return job->lease_ends_at - clock_steady_ms();
}

static void only_a_job_that_lasts_gets_the_long_lease(void **state)
{
    struct sim_job *quick = sim_submit((struct sim_job){.run_ms = 3 * SECOND_MS});
    struct sim_job *slow = sim_submit((struct sim_job){.run_ms = 4 * MINUTE_MS});

    (void)state;
    fake_loop_run_for(10 * SECOND_MS);
    assert_in_range(lease_left_ms(slow), 1, MINUTE_MS);
    fake_loop_run_for(10 * SECOND_MS);
    assert_in_range(lease_left_ms(slow), 9 * MINUTE_MS, 10 * MINUTE_MS);

    sim_finish(NULL, 9 * MINUTE_MS);
    assert_int_equal(quick->renewals, 0);
    assert_int_equal(slow->renewals, 4);
    assert_int_equal(slow->deliveries, 1);
}

static void a_job_that_redis_lacks_keeps_a_short_lease(void **state)
{
    fake_loop_run_for(SECOND_MS);
    sim_set_redis_down(true); /* with a claim open */
    struct sim_job *job = sim_submit((struct sim_job){.run_ms = 4 * MINUTE_MS});

    (void)state;
    for (int i = 0; i < 20; i++) {
        fake_loop_run_for(10 * SECOND_MS);
        assert_in_range(lease_left_ms(job), 40 * SECOND_MS, MINUTE_MS);
    }
    sim_set_redis_down(false);
    fake_loop_run_for(20 * SECOND_MS);
    assert_true(lease_left_ms(job) > 9 * MINUTE_MS);
    sim_finish(job, 5 * MINUTE_MS);
    assert_true(job->deliveries == 1 && job->calls == 1);
}

static void a_result_outlasts_its_lease(void **state)
{
    struct sim_job *job = sim_submit((struct sim_job){.run_ms = SECOND_MS});

    (void)state;
    fake_loop_run_for(SECOND_MS);
    sim.server_is_down = true;
    fake_loop_run_for(HOUR_MS);
    sim.server_is_down = false;
    sim_finish(job, 10 * SECOND_MS);
    assert_string_equal(job->verdict, "Accepted");
    assert_true(job->deliveries == 2 && job->calls == 1);
}

static void jobs_that_want_one_package_share_its_download(void **state)
{
    static struct sim_package package = {.tests = 2, .download_ms = 300};

    (void)state;
    sim_submit_many(20, (struct sim_job){.package = &package});
    sim_finish(NULL, 5 * SECOND_MS);
    assert_int_equal(package.downloads, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_a_job_that_lasts_gets_the_long_lease, start, stop),
        cmocka_unit_test_setup_teardown(a_job_that_redis_lacks_keeps_a_short_lease, start, stop),
        cmocka_unit_test_setup_teardown(a_result_outlasts_its_lease, start, stop),
        cmocka_unit_test_setup_teardown(jobs_that_want_one_package_share_its_download, start, stop),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
