#include "tests/unit/unit.h"

#include <unistr.h>

#include "protocol/base/error.h"
#include "protocol/base/text.h"

static void assert_taken(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

static void bad_bytes_are_replaced_and_long_text_is_cut_between_characters(void **state)
{
    (void)state;
    assert_taken(text_clean("a\0b\xFF", 4, 100), "a\uFFFDb\uFFFD");
    assert_taken(text_clean("żółć", 8, 8), "żółć");
    assert_taken(text_clean("żółć", 8, 7), "żó…");
    assert_taken(text_clean("żółć", 8, 6), "ż…");
    assert_taken(text_clean(NULL, 0, 6), "");
}

static void a_line_has_no_controls(void **state)
{
    (void)state;
    assert_taken(text_one_line("a\nb\x1b[2J\xC2\x9B ż"), "a\\nb\\u001b[2J\\u009b ż");
}

static void any_bytes_come_out_as_valid_text_within_the_limit(void **state)
{
    static const char alphabet[] = "\0a\n\x80\xBF\xC3\xE2\xED\xF0\xF4\x9F\xA0\xFF";
    uint64_t seed = 1;

    (void)state;
    for (int round = 0; round < 20000; round++) {
        char bytes[24];
        size_t length = random_below(&seed, sizeof bytes), limit = random_below(&seed, 40);

        for (size_t i = 0; i < length; i++)
            bytes[i] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        char *clean = text_clean(bytes, length, limit);
        assert_null(u8_check((const uint8_t *)clean, strlen(clean)));
        assert_true(strlen(clean) <= limit);
        assert_taken(text_clean(clean, strlen(clean), limit), clean);
        free(clean);
    }
}

static void the_server_counts_utf16_units(void **state)
{
    (void)state;
    assert_int_equal(text_utf16_length("aż😀"), 4);
}

static void an_error_keeps_its_context_when_it_is_too_long(void **state)
{
    struct error error;

    (void)state;
    assert_false(error_set(&error, "%2000s", "x"));
    assert_false(error_prefix(&error, "job %d", 7));
    assert_memory_equal(error.text, "job 7: ", 7);
    assert_contains(error.text, "…");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_bytes_are_replaced_and_long_text_is_cut_between_characters),
        cmocka_unit_test(a_line_has_no_controls),
        cmocka_unit_test(any_bytes_come_out_as_valid_text_within_the_limit),
        cmocka_unit_test(the_server_counts_utf16_units),
        cmocka_unit_test(an_error_keeps_its_context_when_it_is_too_long),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
