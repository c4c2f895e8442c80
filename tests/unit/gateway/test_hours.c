#include "tests/unit/unit.h"

#include <time.h>

#include "gateway/config/hours.h"
#include "protocol/base/clock.h"

/* As rules, so that no time zone database is needed. */
#define WARSAW "CET-1CEST,M3.5.0,M10.5.0/3"
#define LORD_HOWE "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0"

static void use_zone(const char *rule)
{
    setenv("TZ", rule, 1);
    tzset();
}

static int64_t utc(const char *text)
{
    struct tm fields = {0};

    assert_non_null(strptime(text, "%F %R", &fields));
    return timegm(&fields) * SECOND_MS;
}

static struct hours hours_of(const char *first, const char *second)
{
    struct hours hours = {0};
    struct error error;

    assert_true(hours_add(&hours, first, &error));
    assert_true(!second || hours_add(&hours, second, &error));
    return hours;
}

static void a_night_belongs_to_the_day_on_which_it_starts(void **state)
{
    struct hours hours = hours_of("Mon-Fri 22:00-06:00", "Sat-Sun");

    (void)state;
    use_zone("UTC0");
    assert_false(hours_include(&hours, utc("2030-01-07 03:00"))); /* a Monday */
    assert_int_equal(hours_next_change(&hours, utc("2030-01-07 03:00")), utc("2030-01-07 22:00"));
    assert_int_equal(hours_next_change(&hours, utc("2030-01-07 22:00")), utc("2030-01-08 06:00"));
    assert_int_equal(hours_next_change(&hours, utc("2030-01-11 23:00")), utc("2030-01-14 00:00"));

    hours = hours_of("00:00-24:00", NULL);
    assert_int_equal(hours_next_change(&hours, utc("2030-01-07 03:00")), 0);
}

static void hours_follow_the_wall_clock_through_daylight_saving(void **state)
{
    struct hours night = hours_of("Sat 22:00-06:00", NULL),
                 skipped = hours_of("Sun 02:10-02:20", NULL);

    (void)state;
    use_zone(WARSAW);
    assert_int_equal(hours_next_change(&night, utc("2030-03-30 21:00")), utc("2030-03-31 04:00"));
    assert_int_equal(hours_next_change(&night, utc("2030-10-26 20:00")), utc("2030-10-27 05:00"));
    assert_int_equal(hours_next_change(&skipped, utc("2030-03-25 00:00")), utc("2030-04-07 00:10"));
    assert_int_equal(hours_next_change(&skipped, utc("2030-10-27 00:20")), utc("2030-10-27 01:10"));
}

static void ways_of_typing_mean_the_same(void **state)
{
    static const char *const texts[] = {"FRI-sun 8:00-12:30", " Friday - Sunday  08:00 - 12:30 ",
                                        "Fri,Sat, Sun 08:00\u201312:30", "Sun,Fri-Sat 08:00-12:30"};
    struct hours clean = hours_of("Fri-Sun 08:00-12:30", NULL);

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct hours typed = hours_of(texts[i], NULL);

        assert_memory_equal(&typed, &clean, sizeof clean);
    }
}

static void what_is_unclear_is_refused(void **state)
{
    static const char *const texts[] = {"",
                                        "Mo-Fr",
                                        "Mon-",
                                        "Mon,",
                                        "Mondays",
                                        "Pon",
                                        "Mon 22:00",
                                        "Mon 22-06",
                                        "Mon 8:3-9:00",
                                        "Mon 25:00-06:00",
                                        "Mon 24:00-06:00",
                                        "Mon 08:00-08:00",
                                        "Mon 08:00-09:00 pm",
                                        "08:00-09:00 Mon",
                                        "Mon 08:00-09:00,10:00-11:00"};
    struct hours hours = {0};
    struct error error;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(hours_add(&hours, texts[i], &error));
    assert_memory_equal(&hours, &(struct hours){0}, sizeof hours);
}

static void the_next_change_is_the_first_minute_that_differs(void **state)
{
    unsigned seed = 1;

    (void)state;
    for (int round = 0; round < 60; round++) {
        int from = rand_r(&seed) % 240, to = from + 1 + rand_r(&seed) % 240;
        char *text = xasprintf("%d:%02d-%d:%02d", from / 60, from % 60, to / 60, to % 60);
        struct hours hours = hours_of(text, NULL);
        int64_t at = utc(round % 2 ? "2030-10-26 20:00" : "2030-04-06 11:00") +
                     rand_r(&seed) % (8 * HOUR_MS);
        int64_t minute = at - at % MINUTE_MS;

        use_zone(round % 2 ? WARSAW : LORD_HOWE);
        while (hours_include(&hours, minute) == hours_include(&hours, at))
            minute += MINUTE_MS;
        assert_int_equal(hours_next_change(&hours, at), minute);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_night_belongs_to_the_day_on_which_it_starts),
        cmocka_unit_test(hours_follow_the_wall_clock_through_daylight_saving),
        cmocka_unit_test(ways_of_typing_mean_the_same),
        cmocka_unit_test(what_is_unclear_is_refused),
        cmocka_unit_test(the_next_change_is_the_first_minute_that_differs),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
