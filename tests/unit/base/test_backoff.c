#include "tests/unit/unit.h"

#include <sys/param.h>

#include "protocol/base/retry.h"

static void pauses_double_up_to_the_ceiling_and_start_over(void **state)
{
    struct backoff backoff = {.first_ms = 100, .ceiling_ms = 1000};

    (void)state;
    for (int round = 0; round < 100; round++) {
        for (int64_t full = 100, step = 0; step < 8; step++, full = MIN(full * 2, 1000)) {
            int64_t wait_ms = backoff_next(&backoff, 0);
            assert_true(wait_ms >= full / 2 && wait_ms <= full);
        }
        backoff_reset(&backoff);
    }
}

static void a_retry_after_only_lengthens(void **state)
{
    struct backoff backoff = {.first_ms = 100, .ceiling_ms = 100};

    (void)state;
    assert_int_equal(backoff_next(&backoff, 5000), 5000);
    int64_t wait_ms = backoff_next(&backoff, 1);
    assert_true(wait_ms >= 50 && wait_ms <= 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pauses_double_up_to_the_ceiling_and_start_over),
        cmocka_unit_test(a_retry_after_only_lengthens),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
