/* Both files are read as characters and never held as tokens, since one token can be all of 64 MiB.
 * Stretches where they have the same ASCII bytes are passed over without decoding. */
#include "protocol/problem/compare.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistr.h>

#include "protocol/base/file.h"

#define SHOWN_CHARACTERS 32
#define LONGEST_CHARACTER 4 /* in bytes */
#define REPLACEMENT 0xFFFD
#define END 0x110000 /* follows the last character */

struct reader {
    FILE *file;
    int failure;      /* errno, if the file could not be read */
    ucs4_t character; /* the current one, which starts at `at` */
    size_t width;     /* its bytes */
    size_t at;
    size_t length;
    uint8_t bytes[64 * KIB]; /* not cleared, since most files fill little of it */
};

/* The start of the participant's token, for the note. */
struct token {
    ucs4_t shown[SHOWN_CHARACTERS];
    size_t length;    /* as far as it was read */
    bool ends_output; /* before it differed */
};

static bool is_narrow_space(ucs4_t c)
{
    return c == ' ' || c - '\t' <= '\r' - '\t';
}

static bool is_space(ucs4_t c)
{
    if (c < 0x80)
        return is_narrow_space(c);
    return c == 0x85 || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 ||
           c == 0x2029 || c == 0x202F || c == 0x205F || c == 0x3000;
}

/* The official Runner compares what it has been sent up to the last of these. */
static bool triggers_comparison(ucs4_t c)
{
    return is_narrow_space(c) && c != '\v';
}

static bool in_token(const struct reader *reader)
{
    return reader->character != END && !is_space(reader->character);
}

/* One U+FFFD stands for the longest run of bytes that could have begun a character (the Unicode
 * Standard's "maximal subpart"). libunistring divides bad sequences differently. */
static size_t decode_wide(const uint8_t *bytes, size_t length, ucs4_t *character)
{
    uint8_t lead = bytes[0];
    size_t width = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
    unsigned lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    ucs4_t value = lead & (0x7FU >> width);

    *character = REPLACEMENT;
    if (lead < 0xC2 || lead > 0xF4)
        return 1;
    for (size_t i = 1; i < width; i++) {
        if (i == length || bytes[i] < lowest || bytes[i] > highest)
            return i;
        value = value << 6 | (bytes[i] & 0x3FU);
        lowest = 0x80;
        highest = 0xBF;
    }
    *character = value;
    return width;
}

static void refill(struct reader *reader)
{
    size_t kept = reader->length - reader->at;

    if (reader->failure || feof(reader->file))
        return;
    memmove(reader->bytes, reader->bytes + reader->at, kept);
    reader->at = 0;
    reader->length =
        kept + fread(reader->bytes + kept, 1, sizeof reader->bytes - kept, reader->file);
    if (ferror(reader->file))
        reader->failure = errno;
}

static inline void skip_bytes(struct reader *reader, size_t count)
{
    reader->at += count;
    if (reader->length - reader->at < LONGEST_CHARACTER)
        refill(reader);

    size_t left = reader->length - reader->at;
    reader->character = left ? reader->bytes[reader->at] : END;
    reader->width = MIN(left, 1);
    if (left && reader->character >= 0x80)
        reader->width = decode_wide(reader->bytes + reader->at, left, &reader->character);
}

static void advance(struct reader *reader)
{
    skip_bytes(reader, reader->width);
}

static void skip_spaces(struct reader *reader)
{
    while (is_space(reader->character))
        advance(reader);
}

/* Both are between tokens, and stay so. Returns how many it passed. */
static uint64_t skip_identical_tokens(struct reader *output, struct reader *expected)
{
    const uint8_t *ours = expected->bytes + expected->at;
    const uint8_t *theirs = output->bytes + output->at;
    size_t length = MIN(output->length - output->at, expected->length - expected->at);
    size_t same = 0;
    uint64_t tokens = 0;

    for (bool after_space = true; same < length && theirs[same] == ours[same] && ours[same] < 0x80;
         same++) {
        bool space = is_narrow_space(ours[same]);

        tokens += space > after_space;
        after_space = space;
    }
    while (same > 0 && !is_narrow_space(ours[same - 1]))
        same--;
    skip_bytes(output, same);
    skip_bytes(expected, same);
    return tokens;
}

static void take_character(struct reader *output, struct token *token)
{
    if (token->length < SHOWN_CHARACTERS)
        token->shown[token->length] = output->character;
    token->length++;
    advance(output);
}

/* Leaves `output` at the end of a right token, and past what the note shows of a wrong one. */
static bool match_token(struct reader *output, struct reader *expected, struct token *token)
{
    token->length = 0;
    while (in_token(output) && output->character == expected->character) {
        take_character(output, token);
        advance(expected);
    }

    token->ends_output = output->character == END;
    bool matched = !in_token(output) && !in_token(expected);
    while (in_token(output) && token->length <= SHOWN_CHARACTERS)
        take_character(output, token);
    return matched;
}

static void write_note(struct comparison *comparison, uint64_t number, const struct token *token)
{
    char *end = comparison->note;

    end += snprintf(end, NOTE_BYTES, "token %" PRIu64 " differs: got %s", number,
                    token->length ? "\"" : "nothing");
    for (size_t i = 0; i < MIN(token->length, SHOWN_CHARACTERS); i++)
        end += u8_uctomb((uint8_t *)end, token->shown[i], LONGEST_CHARACTER);
    if (token->length)
        end = stpcpy(end, token->length > SHOWN_CHARACTERS ? "…\"" : "\"");
    comparison->note_length = (size_t)(end - comparison->note);
}

/* A trigger is never part of a wider character, so the bytes up to one need no decoding. */
static bool reaches_trigger(struct reader *output)
{
    while (output->character != END && !triggers_comparison(output->character)) {
        const uint8_t *bytes = output->bytes + output->at;
        size_t count = 1, left = output->length - output->at;

        while (count < left && (bytes[count] > ' ' || !triggers_comparison(bytes[count])))
            count++;
        skip_bytes(output, count);
    }
    return output->character != END;
}

static void compare(struct reader *output, struct reader *expected, struct comparison *comparison)
{
    struct token token;
    uint64_t number = 0;

    do {
        number += skip_identical_tokens(output, expected) + 1;
        skip_spaces(output);
        skip_spaces(expected);
        if (output->character == END && expected->character == END) {
            *comparison = (struct comparison){.equal = true};
            return;
        }
    } while (match_token(output, expected, &token));

    *comparison = (struct comparison){.stops_program = reaches_trigger(output),
                                      .is_cut_short = token.ends_output};
    write_note(comparison, number, &token);
}

/* A file that cannot be read looks empty, until reader_close() tells. */
static void reader_open(struct reader *reader, const char *path)
{
    reader->file = file_open(path, "rbe");
    reader->failure = reader->file ? 0 : errno;
    reader->at = reader->length = 0;
    skip_bytes(reader, 0);
}

static bool reader_close(struct reader *reader, const char *path, struct error *error)
{
    int failure = reader->failure;

    if (reader->file)
        fclose(reader->file);
    errno = failure;
    return !failure || error_errno(error, "cannot read %s", path);
}

/* One more than are expected must differ. Then come the rest of the note's, and one that may be
 * cut. */
int64_t compare_deciding_characters(int64_t expected_bytes)
{
    return expected_bytes + 1 + SHOWN_CHARACTERS + 1;
}

bool compare_files(const char *output_path, const char *expected_path,
                   struct comparison *comparison, struct error *error)
{
    struct reader output, expected;

    reader_open(&output, output_path);
    reader_open(&expected, expected_path);
    compare(&output, &expected, comparison);
    bool output_read = reader_close(&output, output_path, error);
    return reader_close(&expected, expected_path, error) && output_read;
}
