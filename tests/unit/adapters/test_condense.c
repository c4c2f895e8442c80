#include "tests/unit/problem/scratch.h"

#include <unistd.h>

/* The launcher is no library, so its file is compiled here. */
#include "adapters/shared/launcher/condense.c" /* NOLINT(bugprone-suspicious-include) */
#include "protocol/base/buffer.h"
#include "protocol/problem/compare.h"

static void add_random_text(struct buffer *text, uint64_t *seed, uint32_t most_pieces)
{
    static const char *const pieces[] = {
        "a", "b", " ", "\n", "\v", "ż", "\xC2\xA0", "\xFF", "\xE2", "█", "\xE3\x80\x80", "\uFFFD"};
    uint32_t first = random_below(seed, COUNT_OF(pieces));
    uint32_t kinds = 1 + random_below(seed, COUNT_OF(pieces));

    for (uint32_t left = random_below(seed, most_pieces); left > 0; left--)
        buffer_add_text(text, pieces[(first + random_below(seed, kinds)) % COUNT_OF(pieces)]);
}

static struct comparison compare_texts(const char *folder, const struct buffer *output,
                                       const struct buffer *expected)
{
    char *output_path = xasprintf("%s/got", folder), *expected_path = xasprintf("%s/due", folder);
    struct comparison comparison;
    struct error error;

    scratch_write(folder, "got", buffer_text(output));
    scratch_write(folder, "due", buffer_text(expected));
    assert_true(compare_files(output_path, expected_path, &comparison, &error));
    unlink(output_path); /* a file system may flush a file that is overwritten */
    unlink(expected_path);
    free(output_path);
    free(expected_path);
    return comparison;
}

static void a_condensed_output_compares_as_the_whole(void **state)
{
    uint64_t seed = 1;
    int shortened = 0;

    for (int round = 0; round < 1000; round++) {
        struct buffer expected = {0}, whole = {0}, condensed = {0};

        add_random_text(&expected, &seed, 12);
        if (random_below(&seed, 4))
            buffer_add_text(&whole, buffer_text(&expected));
        add_random_text(&whole, &seed, 200);
        add_random_text(&whole, &seed, 3);

        struct condenser condenser = {.characters_left =
                                          compare_deciding_characters((int64_t)expected.length)};
        for (size_t i = 0; i < whole.length; i++) {
            uint8_t byte = (uint8_t)whole.data[i];

            buffer_add(&condensed, &byte, condense(&condenser, &byte, 1));
        }
        struct comparison due = compare_texts(*state, &whole, &expected);
        struct comparison got = compare_texts(*state, &condensed, &expected);

        assert_int_equal(got.equal, due.equal);
        assert_int_equal(got.stops_program, due.stops_program);
        assert_int_equal(got.is_cut_short, due.is_cut_short);
        assert_string_equal(got.note, due.note);
        shortened += condenser.characters_left == 0;
        buffer_clear(&expected);
        buffer_clear(&whole);
        buffer_clear(&condensed);
    }
    assert_true(shortened > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(a_condensed_output_compares_as_the_whole)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
