/* Whose fault a failure is: the job's, the backend's, or the gateway's own. */
#include "tests/unit/simulation/simulation.h"

#include "protocol/base/text.h"

static int count_failures(enum behaviour behaviour)
{
    int failures = 0;

    for (size_t i = 0; i < sim.job_count; i++)
        failures += sim.submitted[i].behaviour == behaviour ? sim.submitted[i].failures : 0;
    return failures;
}

static void poisonous_jobs_do_not_stop_graders_without_a_probe(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        struct sim_judge judges[] = {{.name = "a", .kind = ADAPTER_GRADER},
                                     {.name = "b", .kind = ADAPTER_GRADER}};

        sim_reset(seed);
        judges[0].slots = judges[1].slots = 1 + fake_random(3);
        sim_add_judge(&judges[0]);
        sim_add_judge(&judges[1]);
        sim_start();
        size_t poisonous = 3 + fake_random(6);
        sim_submit_many(poisonous, (struct sim_job){.behaviour = BEHAVES_POISONOUS});
        fake_loop_run_for(seed % 2 ? 0 : MINUTE_MS);
        sim_submit_many(100, (struct sim_job){0});
        fake_loop_run_for(40 * SECOND_MS);
        assert_int_equal(sim_count_verdicts("Accepted"), 100);
        assert_int_equal(count_failures(BEHAVES_RIGHT), 0);
        assert_true(count_failures(BEHAVES_POISONOUS) >= (int)poisonous);
        sim_stop();
    }
}

static void a_dead_pool_without_a_probe_leaves_the_queue_on_the_server(void **state)
{
    struct sim_judge judge = {.name = "a", .kind = ADAPTER_GRADER, .slots = 2, .is_down = true};
    int touched = 0;

    (void)state;
    sim_reset(1);
    sim_add_judge(&judge);
    sim_submit_many(200, (struct sim_job){0});
    sim_start();
    fake_loop_run_for(HOUR_MS);
    for (size_t i = 0; i < sim.job_count; i++)
        touched += sim.submitted[i].deliveries > 0;
    assert_in_range(touched, 5, 30);

    int lost = sim_count_verdicts("");
    judge.is_down = false;
    sim_finish(NULL, MINUTE_MS);
    assert_in_range(sim_count_verdicts(""), lost, lost + 1);
    sim_stop();
}

static void a_job_that_crashes_its_judge_fails_alone_and_once(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct sim_judge judge = {.name = "a",
                                  .kind = seed % 2 ? ADAPTER_GRADER : ADAPTER_EXECUTOR};

        sim_reset(seed);
        judge.slots = 2 + fake_random(12);
        judge.restart_ms = judge.kind == ADAPTER_EXECUTOR ? fake_random(3000) : 0;
        sim_add_judge(&judge);
        sim_submit_many(fake_random(4), (struct sim_job){.run_ms = 400});
        struct sim_job *deadly = sim_submit((struct sim_job){.behaviour = BEHAVES_DEADLY});
        sim_submit_many(60, (struct sim_job){.run_ms = 400});
        sim_start();
        /* Without a probe, only other jobs show that the judge works. */
        for (int i = 0; i < 30 && !deadly->is_finished; i++) {
            fake_loop_run_for(5 * SECOND_MS);
            sim_submit((struct sim_job){0});
        }
        assert_true(deadly->is_finished);
        sim_finish(NULL, MINUTE_MS);
        assert_int_equal(count_failures(BEHAVES_RIGHT), 0);
        assert_int_equal(deadly->failures, 5);
        assert_contains(deadly->failure.text, "it failed 3 times");
        assert_in_range(judge.crashes, 3, 8);
        sim_stop();
    }
}

static void a_judge_that_fails_at_random_costs_no_job_its_deliveries(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 3; seed++) {
        struct sim_judge judge = {.name = "a", .slots = 8, .fails_one_in = 3};

        sim_reset(seed);
        sim_add_judge(&judge);
        sim_start();
        for (int i = 0; i < 200; i++)
            sim_submit((struct sim_job){.run_ms = 50 + fake_random(200)});
        sim_finish(NULL, MINUTE_MS);
        assert_int_equal(sim_count_verdicts("Accepted"), 200);
        sim_stop();
    }
}

static void the_gateways_own_shortage_is_not_held_against_anyone(void **state)
{
    struct sim_judge judge = {.name = "a", .slots = 4};

    (void)state;
    sim_reset(1);
    sim_add_judge(&judge);
    sim_start();
    sim_submit_many(20, (struct sim_job){0});
    fake_loop_run_for(300);
    judge.meets_shortage = true;
    fake_loop_run_for(MINUTE_MS);
    judge.meets_shortage = false;
    sim_finish(NULL, 10 * SECOND_MS);
    assert_int_equal(count_failures(BEHAVES_RIGHT), 0);
    assert_int_equal(backend_status(sim_backend(&judge))->outages, 0);
    assert_int_equal(backend_status(sim_backend(&judge))->failures, 0);
    sim_stop();
}

static void a_job_waits_for_a_compiler_that_has_gone(void **state)
{
    (void)state;
    for (int is_listed = 0; is_listed <= 1; is_listed++) {
        struct sim_judge judge = {.name = "a", .slots = 2};

        sim_reset(1);
        if (is_listed)
            judge = (struct sim_judge){.name = "a",
                                       .slots = 2,
                                       .languages = {"python3", "cpp17-gcc"},
                                       .missing_language = "cpp17-gcc"};
        sim_add_judge(&judge);
        sim_start();
        if (!is_listed)
            sim_finish(sim_submit((struct sim_job){.language = "cpp17-gcc"}), SECOND_MS);
        judge.missing_language = "cpp17-gcc";
        struct sim_job *job = sim_submit((struct sim_job){.language = "cpp17-gcc"});
        fake_loop_run_for(2 * MINUTE_MS);
        sim_finish(sim_submit((struct sim_job){0}), SECOND_MS);
        judge.missing_language = NULL;
        sim_finish(job, 11 * SECOND_MS);
        assert_string_equal(job->verdict, "Accepted");
        assert_int_equal(job->deliveries, 1);
        sim_stop();
    }
}

static void a_language_that_was_never_there_is_looked_for_once_more(void **state)
{
    struct sim_judge judge = {.name = "a", .slots = 1, .missing_language = "cpp17-gcc"};

    (void)state;
    sim_reset(1);
    sim_add_judge(&judge);
    sim_start();
    fake_loop_run_for(SECOND_MS);
    sim_submit_many(20, (struct sim_job){0});
    struct sim_job *early = sim_submit((struct sim_job){.language = "cpp17-gcc"});
    sim_submit_many(20, (struct sim_job){0});
    sim_finish(NULL, 20 * SECOND_MS);
    assert_contains(early->failure.text,
                    "no backend takes standard-io@1 in the language cpp17-gcc");
    assert_int_equal(judge.most_running, 1);

    judge.missing_language = NULL;
    struct sim_job *late = sim_submit((struct sim_job){.language = "cpp17-gcc"});
    sim_finish(late, SECOND_MS);
    assert_true(text_equal(late->verdict, "Accepted") && late->deliveries == 1);
    sim_stop();
}

static void a_freeze_of_the_gateway_is_no_timeout_of_the_judge(void **state)
{
    struct sim_judge judge = {
        .name = "a", .slots = 1, .timeout_ms = 2 * SECOND_MS, .answers_slowly = true};

    (void)state;
    sim_reset(1);
    sim_add_judge(&judge);
    sim_start();
    struct sim_job *job = sim_submit((struct sim_job){.run_ms = 900});
    fake_loop_run_for(SECOND_MS);
    fake_loop_freeze(10 * SECOND_MS);
    sim_finish(job, SECOND_MS);
    assert_int_equal(job->calls, 1);
    sim_stop();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(poisonous_jobs_do_not_stop_graders_without_a_probe),
        cmocka_unit_test(a_dead_pool_without_a_probe_leaves_the_queue_on_the_server),
        cmocka_unit_test(a_job_that_crashes_its_judge_fails_alone_and_once),
        cmocka_unit_test(a_judge_that_fails_at_random_costs_no_job_its_deliveries),
        cmocka_unit_test(the_gateways_own_shortage_is_not_held_against_anyone),
        cmocka_unit_test(a_job_waits_for_a_compiler_that_has_gone),
        cmocka_unit_test(a_language_that_was_never_there_is_looked_for_once_more),
        cmocka_unit_test(a_freeze_of_the_gateway_is_no_timeout_of_the_judge),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
