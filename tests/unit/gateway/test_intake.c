#include "tests/unit/unit.h"

#include "gateway/jobs/intake.h"

#define MAX_PARKED 20

static void it_keeps_the_slots_full_and_never_hoards(void **state)
{
    uint64_t seed = 7;

    (void)state;
    for (int round = 0; round < 100000; round++) {
        struct pool_load load = {.replicas = 1,
                                 .all.usable = random_below(&seed, 40),
                                 .blocked = random_below(&seed, 15)};
        int64_t queued = random_below(&seed, 10);
        struct held_jobs held = {.arriving = random_below(&seed, 10),
                                 .waiting = queued + load.blocked,
                                 .judging = random_below(&seed, (uint32_t)load.all.usable + 1),
                                 .parked = random_below(&seed, 15)};
        int64_t active = held.arriving + queued + held.judging;

        load.all.free = load.all.usable - held.judging;
        int64_t more = intake_room(held, load, MAX_PARKED);
        bool has_room = held.parked + load.blocked < MAX_PARKED && active < 2 * load.all.usable;

        assert_true(more >= 0);
        if (more > 0)
            assert_true(has_room && active + more <= 2 * load.all.usable);
        if (has_room && load.all.free > held.arriving)
            assert_true(more > 0);
    }
}

static void a_full_pool_fetches_only_a_few_ahead(void **state)
{
    struct pool_load full = {.replicas = 1, .all.usable = 32};

    (void)state;
    assert_int_equal(intake_room((struct held_jobs){.judging = 32}, full, MAX_PARKED), 8);
    assert_int_equal(intake_room((struct held_jobs){.judging = 32, .waiting = 8}, full, MAX_PARKED),
                     0);
}

static void with_no_room_to_park_it_claims_until_a_job_is_parked(void **state)
{
    struct pool_load idle = {.replicas = 1, .all.usable = 1, .all.free = 1};

    (void)state;
    assert_int_equal(intake_room((struct held_jobs){0}, idle, 0), 2);
    assert_int_equal(intake_room((struct held_jobs){.parked = 1}, idle, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_keeps_the_slots_full_and_never_hoards),
        cmocka_unit_test(a_full_pool_fetches_only_a_few_ahead),
        cmocka_unit_test(with_no_room_to_park_it_claims_until_a_job_is_parked),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
