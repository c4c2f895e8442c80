#include "tests/unit/unit.h"

#include <hiredis/hiredis.h>
#include <inttypes.h>

#include "gateway/redis/words.h"

#define MOST_WORDS 20

static void a_number_is_written_as_printf_writes_it(void **state)
{
    static const int64_t numbers[] = {0, 9, 10, -1, -10, 999999, INT64_MAX, INT64_MIN};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char *due = xasprintf("%" PRId64, numbers[i]);

        assert_string_equal(decimal_of(numbers[i]).text, due);
        free(due);
    }
}

static char *random_word(uint64_t *seed)
{
    size_t length = random_below(seed, random_below(seed, 4) ? 12 : 3000);
    char *word = xcalloc(length + 1, 1);

    for (size_t i = 0; i < length; i++)
        word[i] = "a$*\r\n1\xFF"[random_below(seed, 7)];
    return word;
}

static void words_are_what_hiredis_writes_wherever_one_is_inserted(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 500; round++) {
        size_t count = 1 + random_below(&seed, MOST_WORDS);
        size_t late = random_below(&seed, (uint32_t)count);
        char *texts[MOST_WORDS], *due;
        struct words words = {0};
        struct words_place place = {0};

        for (size_t i = 0; i < count; i++) {
            texts[i] = random_word(&seed);
            if (i == late)
                place = words_end(&words);
            else
                words_add(&words, "", texts[i]);
        }
        words_insert(&words, place, texts[late]);

        assert_true(redisFormatCommandArgv(&due, (int)count, (const char **)texts, NULL) > 0);
        assert_string_equal(buffer_text(&words.text), strchr(due, '$'));
        assert_int_equal(words.count, count);
        redisFreeCommand(due);
        words_clear(&words);
        for (size_t i = 0; i < count; i++)
            free(texts[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_is_written_as_printf_writes_it),
        cmocka_unit_test(words_are_what_hiredis_writes_wherever_one_is_inserted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
