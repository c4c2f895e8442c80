/* How many jobs are claimed, when some of them cannot use the free slots. */
#include "tests/unit/simulation/simulation.h"

#include <unistd.h>

static struct sim_judge wide, narrow;

static int start(void **state)
{
    (void)state;
    wide = (struct sim_judge){.name = "wide", .slots = 16, .languages = {"python3"}};
    narrow = (struct sim_judge){.name = "narrow", .slots = 1, .languages = {"cpp17-gcc"}};
    sim_reset(1);
    sim_add_judge(&wide);
    sim_add_judge(&narrow);
    sim_start();
    return 0;
}

static int stop(void **state)
{
    (void)state;
    sim_stop();
    return 0;
}

static void a_rare_language_does_not_idle_the_common_one(void **state)
{
    (void)state;
    for (int i = 0; i < 600; i++)
        sim_submit((struct sim_job){.language = fake_random(5) ? NULL : "cpp17-gcc",
                                    .run_ms = 200 + fake_random(100)});
    fake_loop_run_for(2 * SECOND_MS);
    int64_t before_ms = wide.busy_ms;
    fake_loop_run_for(10 * SECOND_MS);
    assert_true(wide.busy_ms - before_ms > wide.slots * 10 * SECOND_MS * 95 / 100);
}

static void a_judge_that_nobody_needs_does_not_empty_the_queue(void **state)
{
    (void)state;
    sim_submit_many(400, (struct sim_job){.language = "cpp17-gcc", .run_ms = 500});
    fake_loop_run_for(5 * SECOND_MS);
    assert_in_range(sim_count_leased(), 90, 130);
    fake_loop_run_for(2 * MINUTE_MS);
    assert_in_range(sim_count_leased(), 1, 2 * (wide.slots + narrow.slots));
}

static void jobs_that_wait_for_another_backend_count_as_parked(void **state)
{
    (void)state;
    sim.config.jobs.max_parked = 50;
    sim_submit_many(200, (struct sim_job){.language = "cpp17-gcc", .run_ms = 900});
    fake_loop_run_for(5 * SECOND_MS);
    assert_in_range(sim_count_leased(), 45, 50 + wide.slots + 5);
}

static void a_slow_package_holds_up_only_its_own_jobs(void **state)
{
    static struct sim_package slow = {.tests = 2, .download_ms = 15 * SECOND_MS};

    (void)state;
    sim_finish(sim_submit((struct sim_job){0}), SECOND_MS);
    sim_submit_many(60, (struct sim_job){.package = &slow});
    sim_finish(sim_submit((struct sim_job){0}), 1500);

    sim_submit_many(200, (struct sim_job){.package = &slow});
    fake_loop_run_for(10 * SECOND_MS);
    assert_in_range(sim_count_leased(), 100, 130);
    sim_finish(NULL, 20 * SECOND_MS);
    assert_int_equal(slow.downloads, 1);
}

static void nothing_is_claimed_while_the_work_folder_cannot_be_written(void **state)
{
    struct error error;

    (void)state;
    assert_true(file_remove_tree(sim.jobs.work_folder, &error));
    assert_true(file_write(sim.jobs.work_folder, "", 0, &error));
    struct sim_job *job = sim_submit((struct sim_job){0});
    fake_loop_run_for(10 * MINUTE_MS);
    assert_int_equal(job->deliveries, 0);
    assert_int_equal(backend_status(sim_backend(&wide))->outages, 0);

    unlink(sim.jobs.work_folder);
    sim_finish(job, 12 * SECOND_MS);
    assert_string_equal(job->verdict, "Accepted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_rare_language_does_not_idle_the_common_one, start, stop),
        cmocka_unit_test_setup_teardown(a_judge_that_nobody_needs_does_not_empty_the_queue, start,
                                        stop),
        cmocka_unit_test_setup_teardown(jobs_that_wait_for_another_backend_count_as_parked, start,
                                        stop),
        cmocka_unit_test_setup_teardown(a_slow_package_holds_up_only_its_own_jobs, start, stop),
        cmocka_unit_test_setup_teardown(nothing_is_claimed_while_the_work_folder_cannot_be_written,
                                        start, stop),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
