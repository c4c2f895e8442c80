/* Two parts: what a program wrote, and what was expected. */
#include "protocol/problem/compare.h"

#include <sys/param.h>
#include <unictype.h>
#include <unistr.h>

#include "tests/fuzz/support/fuzz.h"

#define READ_BYTES (64 * KIB) /* what compare.c takes from a file at a time */

/* Blank lines in front change nothing but where the reads cut the text. */
static char *write_cut(const char *name, struct input text, uint32_t chance)
{
    size_t padding = chance ? READ_BYTES - chance % MIN(text.length + 1, READ_BYTES) : 0;
    char *bytes = xcalloc(padding + text.length + 1, 1);

    memset(bytes, '\n', padding);
    memcpy(bytes + padding, text.bytes, text.length);
    char *path = scratch_file(name, (struct input){bytes, padding + text.length});
    free(bytes);
    return path;
}

static struct comparison compare(struct input output, struct input expected, uint32_t chance)
{
    /* One of the two is cut, or both. */
    char *output_path = write_cut("output", output, chance % 3 ? chance / 3 : 0);
    char *expected_path = write_cut("expected", expected, chance % 3 != 1 ? chance / 7 : 0);
    struct comparison comparison;
    struct error error;
    bool is_read = compare_files(output_path, expected_path, &comparison, &error);

    assert(is_read);
    free(output_path);
    free(expected_path);
    return comparison;
}

/* The tokens with one space between them. False for bad UTF-8, which libunistring reads otherwise.
 */
static bool normalize(struct input text, struct buffer *tokens)
{
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    bool after_space = false;

    if (u8_check(bytes, text.length))
        return false;
    for (size_t at = 0, width; at < text.length; at += width) {
        ucs4_t character;

        width = (size_t)u8_mbtouc(&character, bytes + at, text.length - at);
        bool is_space = uc_is_property_white_space(character);
        if (!is_space && after_space && tokens->length)
            buffer_add_text(tokens, " ");
        if (!is_space)
            buffer_add(tokens, bytes + at, width);
        after_space = is_space;
    }
    return true;
}

static void check_against_model(struct input output, struct input expected, bool equal)
{
    struct buffer a = {0}, b = {0};

    if (normalize(output, &a) && normalize(expected, &b))
        assert(equal ==
               (a.length == b.length && memcmp(buffer_text(&a), buffer_text(&b), a.length) == 0));
    buffer_clear(&a);
    buffer_clear(&b);
}

bool fuzz_one(struct input input)
{
    uint32_t chance = input_hash(input);
    struct input first = input_take_part(&input), second = input;
    struct comparison whole = compare(first, second, 0), cut = compare(first, second, chance);

    assert(whole.equal == cut.equal && whole.stops_program == cut.stops_program);
    assert(whole.note_length == cut.note_length && whole.note_length < NOTE_BYTES);
    assert(memcmp(whole.note, cut.note, whole.note_length) == 0);
    assert(!u8_check((const uint8_t *)whole.note, whole.note_length));
    assert(whole.equal == (whole.note_length == 0));

    struct comparison swapped = compare(second, first, 0), itself = compare(first, first, 0);
    assert(swapped.equal == whole.equal && itself.equal);
    check_against_model(first, second, whole.equal);
    return whole.equal;
}
