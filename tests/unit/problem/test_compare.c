#include "tests/unit/problem/scratch.h"

#include <sys/param.h>
#include <unictype.h>
#include <unistd.h>
#include <unistr.h>

#include "protocol/base/string_list.h"
#include "protocol/base/text.h"
#include "protocol/problem/compare.h"

#define BAD "\xEF\xBF\xBD"
#define READ_BYTES (64 * KIB)

static struct comparison compare_bytes(const char *folder, const char *output, size_t length,
                                       const char *expected)
{
    char *output_path = xasprintf("%s/output", folder);
    char *expected_path = xasprintf("%s/expected", folder);
    struct comparison comparison;
    struct error error;

    assert_true(file_write(output_path, output, length, &error));
    assert_true(file_write(expected_path, expected, strlen(expected), &error));
    assert_true(compare_files(output_path, expected_path, &comparison, &error));
    unlink(output_path);
    unlink(expected_path);
    free(output_path);
    free(expected_path);
    return comparison;
}

/* An empty note means that they are equal. */
static void assert_compares(const char *folder, const char *output, const char *expected,
                            const char *note, bool stops)
{
    struct comparison comparison = compare_bytes(folder, output, strlen(output), expected);

    assert_string_equal(comparison.note, note);
    assert_int_equal(comparison.note_length, strlen(note));
    assert_int_equal(comparison.equal, !note[0]);
    assert_int_equal(comparison.stops_program, stops);
}

static void only_tokens_count(void **state)
{
    assert_compares(*state, "", " \n", "", false);
    assert_compares(*state, "1\r\n2\v3\f", "  1 2\t3", "", false);
    assert_compares(*state, "a\xC2\x85z\u00A0y\u1680x\u2003w\u2028v\u202Fu\u205Ft\u3000s",
                    "a z y x w v u t s", "", false);
    assert_compares(*state, "a\u200Bz", "a z", "token 1 differs: got \"a\u200Bz\"", false);
    assert_compares(*state, "\uFEFF1", "1", "token 1 differs: got \"\uFEFF1\"", false);
    assert_compares(*state, "yes", "YES", "token 1 differs: got \"yes\"", false);
    assert_compares(*state, "1 2.0", "1 2", "token 2 differs: got \"2.0\"", false);
    assert_compares(*state, "1 2", "1 23", "token 2 differs: got \"2\"", false);
}

static void a_wrong_token_stops_the_program_once_ascii_space_follows(void **state)
{
    assert_compares(*state, "1 9\n", "1 2", "token 2 differs: got \"9\"", true);
    assert_compares(*state, "1 2 ", "1", "token 2 differs: got \"2\"", true);
    assert_compares(*state, "1 ", "1 2", "token 2 differs: got nothing", false);
    assert_compares(*state, "9\v", "1", "token 1 differs: got \"9\"", false);
    assert_compares(*state, "9\u00A0x", "1", "token 1 differs: got \"9\"", false);
    assert_compares(*state, "9\u00A0x\n", "1", "token 1 differs: got \"9\"", true);
}

static void the_note_shows_32_characters(void **state)
{
#define EIGHT "😀😀😀😀😀😀😀😀"
#define ALL EIGHT EIGHT EIGHT EIGHT
    static const char with_nul[] = "token 1 differs: got \"a\0b\"";
    struct comparison comparison = compare_bytes(*state, "a\0b", 3, "a");

    assert_int_equal(comparison.note_length, sizeof with_nul - 1);
    assert_memory_equal(comparison.note, with_nul, sizeof with_nul - 1);
    assert_compares(*state, ALL, "x", "token 1 differs: got \"" ALL "\"", false);
    assert_compares(*state, ALL "x", ALL "y", "token 1 differs: got \"" ALL "…\"", false);
}

/* The examples of the Unicode Standard, section 3.9. */
static void bad_sequences_are_replaced_by_maximal_subparts(void **state)
{
    static const char *const pairs[][2] = {
        {"\xC0\xAF\xE0\x80\xBF\xF0\x81\x82z", BAD BAD BAD BAD BAD BAD BAD BAD "z"},
        {"\xED\xA0\x80\xED\xBF\xBF\xED\xAFz", BAD BAD BAD BAD BAD BAD BAD BAD "z"},
        {"\xF4\x91\x92\x93\xFFz\x80\xBFy", BAD BAD BAD BAD BAD "z" BAD BAD "y"},
        {"\xE1\x80\xE2\xF0\x91\x92\xF1\xBFz", BAD BAD BAD BAD "z"},
    };

    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_compares(*state, pairs[i][0], pairs[i][1], "", false);
    assert_compares(*state, "\xFF\xFF", "\xFE", "token 1 differs: got \"" BAD BAD "\"", false);
}

static void an_unreadable_file_is_no_verdict(void **state)
{
    char *missing = xasprintf("%s/missing", (char *)*state);
    struct comparison comparison;
    struct error error;

    assert_false(compare_files(missing, "/dev/null", &comparison, &error));
    assert_contains(error.text, "missing: No such file");
    assert_false(compare_files("/dev/null", *state, &comparison, &error));
    assert_contains(error.text, "Is a directory");
    free(missing);
}

/* Whether some continuation makes these bytes one character. */
static bool could_begin_character(const uint8_t *bytes, size_t length)
{
    for (int filler = 0x80; filler <= 0xA0; filler += 0x20) {
        uint8_t whole[4];
        ucs4_t character;

        memset(whole, filler, sizeof whole);
        memcpy(whole, bytes, length);
        if (u8_mbtoucr(&character, whole, sizeof whole) > (int)length)
            return true;
    }
    return false;
}

static size_t decode_naively(const uint8_t *bytes, size_t length, ucs4_t *character)
{
    int width = u8_mbtoucr(character, bytes, length);
    size_t bad = 1;

    if (width > 0)
        return (size_t)width;
    *character = 0xFFFD;
    while (bad < MIN(length, 3) && could_begin_character(bytes, bad + 1))
        bad++;
    return bad;
}

static struct string_list split_naively(const char *text, size_t length)
{
    struct string_list tokens = {0};
    struct buffer token = {0};

    for (size_t at = 0; at <= length;) {
        ucs4_t character = ' ';
        uint8_t encoded[4];

        at += at < length ? decode_naively((const uint8_t *)text + at, length - at, &character) : 1;
        if (!uc_is_property_white_space(character)) {
            buffer_add(&token, encoded, (size_t)u8_uctomb(encoded, character, sizeof encoded));
        } else if (token.length) {
            string_list_add(&tokens, token.data);
            buffer_clear(&token);
        }
    }
    return tokens;
}

static const char *token_at(const struct string_list *tokens, size_t index)
{
    return index < tokens->count ? tokens->items[index] : NULL;
}

static char *note_naively(const char *token, size_t index)
{
    const uint8_t *end = (const uint8_t *)token;
    ucs4_t character;

    if (!token)
        return xasprintf("token %zu differs: got nothing", index + 1);
    for (int i = 0; i < 32 && *end; i++)
        end = u8_next(&character, end);
    return xasprintf("token %zu differs: got \"%.*s%s\"", index + 1,
                     (int)((const char *)end - token), token, *end ? "…" : "");
}

static void assert_agrees_with_reference(const char *folder, const char *output,
                                         const char *expected)
{
    size_t settled = strlen(output);
    size_t same = 0;

    while (settled > 0 && !strchr(" \t\n\f\r", output[settled - 1]))
        settled--;
    struct string_list early = split_naively(output, settled);
    struct string_list theirs = split_naively(output, strlen(output));
    struct string_list ours = split_naively(expected, strlen(expected));
    while (same < theirs.count && text_equal(token_at(&theirs, same), token_at(&ours, same)))
        same++;

    char *note = string_list_equal(&theirs, &ours) ? xstrdup("")
                                                   : note_naively(token_at(&theirs, same), same);
    assert_compares(folder, output, expected, note, same < early.count);
    free(note);
    string_list_clear(&early);
    string_list_clear(&theirs);
    string_list_clear(&ours);
}

static const char *random_piece(uint64_t *seed)
{
    static const char *const pieces[] = {
        "a",    "b",    "12",   " ",      " ",      "\n",
        "\r\n", "\v",   "\x1C", "ż",      "😀",      BAD,
        "\xC2", "\x85", "\xA0", "\xE2",   "\x80",   "\xF0",
        "\x9F", "\xED", "\xF4", "\x90",   "\xE0",   "\xFF",
        "\xC0", "\x8F", "\xBF", "\u2003", "\u3000", "0123456789abcdef",
    };

    return pieces[random_below(seed, COUNT_OF(pieces))];
}

/* Padding, of a different length on each side, puts the pieces around the end of the first read. */
static void compare_random_texts(const char *folder, uint64_t *seed, bool padded)
{
    struct buffer output = {0};
    struct buffer expected = {0};

    if (padded) {
        buffer_printf(&output, "%*s", (int)(READ_BYTES - random_below(seed, 24)), "");
        buffer_printf(&expected, "%*s", (int)(READ_BYTES - random_below(seed, 24)), "");
    }
    for (uint32_t left = random_below(seed, 30); left > 0; left--) {
        const char *piece = random_piece(seed);

        buffer_add_text(&expected, piece);
        buffer_add_text(&output, random_below(seed, 15) ? piece : random_piece(seed));
    }
    assert_agrees_with_reference(folder, buffer_text(&output), buffer_text(&expected));
    buffer_clear(&output);
    buffer_clear(&expected);
}

static void random_texts_agree_with_a_naive_reference(void **state)
{
    uint64_t seed = 1;

    for (int round = 0; round < 4000; round++)
        compare_random_texts(*state, &seed, round % 40 == 0);
}

static void tokens_are_counted_and_kept_whole_across_reads(void **state)
{
    struct buffer expected = {0};

    for (int i = 0; i < 50000; i++)
        buffer_printf(&expected, "%d\n", i);
    buffer_printf(&expected, "%0200000d", 1);
    char *output = xasprintf("%s\n", expected.data);
    assert_compares(*state, output, expected.data, "", false);
    output[expected.length - 1] = '2';
    assert_compares(*state, output, expected.data,
                    "token 50001 differs: got \"00000000000000000000000000000000…\"", true);
    free(output);
    buffer_clear(&expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(only_tokens_count),
        scratch_test(a_wrong_token_stops_the_program_once_ascii_space_follows),
        scratch_test(the_note_shows_32_characters),
        scratch_test(bad_sequences_are_replaced_by_maximal_subparts),
        scratch_test(an_unreadable_file_is_no_verdict),
        scratch_test(random_texts_agree_with_a_naive_reference),
        scratch_test(tokens_are_counted_and_kept_whole_across_reads),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
