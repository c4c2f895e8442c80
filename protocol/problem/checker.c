#include "protocol/problem/checker.h"

#include <string.h>
#include <unictype.h>
#include <unistr.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/problem/outcome.h"

/* Cuts the next line off `*rest` and trims it. Past the end, lines are empty. */
static const char *take_line(char **rest)
{
    uint8_t *line = (uint8_t *)strsep(rest, "\n");
    const uint8_t *next;
    ucs4_t character;

    if (!line)
        return "";
    uint8_t *end = line + u8_strlen(line);
    while ((next = u8_prev(&character, end, line)) && uc_is_property_white_space(character))
        end = (uint8_t *)next;
    *end = '\0';
    while ((next = u8_next(&character, line)) && uc_is_property_white_space(character))
        line = (uint8_t *)next;
    return (const char *)line;
}

static bool parse_percentage(const char *line, int *percentage)
{
    const char *digits = line + (line[0] == '+');
    long value = line[0] ? strtol(digits, NULL, 10) : 100;

    if (line[0] && (!text_is_made_of(digits, "0123456789", SIZE_MAX) || value > 100))
        return false;
    *percentage = (int)value;
    return true;
}

bool checker_parse_answer(char *text, struct judgement *judgement, struct error *error)
{
    const char *word = take_line(&text);
    const char *comment = take_line(&text);
    const char *share = take_line(&text);
    bool accepted = text_equal(word, "OK");
    int percentage;

    if (!accepted && !text_equal(word, "WRONG"))
        return error_set(error, "its first line is \"%.80s\", and must be OK or WRONG", word);
    if (!parse_percentage(share, &percentage))
        return error_set(error, "its third line is \"%.80s\", and must be an integer from 0 to 100",
                         share);
    *judgement = (struct judgement){accepted, accepted ? percentage : 0,
                                    comment[0] ? xstrdup(comment) : NULL};
    return true;
}

static bool check_ending(const struct run_result *run, struct error *error)
{
    struct test_outcome ending =
        outcome_of_run(run, &CHECKER_LIMITS, &(struct comparison){.equal = true});

    if (ending.reason == REASON_NONE)
        return true;
    if (ending.reason == REASON_RUNTIME_ERROR)
        return error_set(error, "it must exit with 0, whatever it says: %s", ending.note);
    return error_set(error, "it was stopped: %s", test_reason_verdict(ending.reason));
}

bool checker_read_answer(const struct run_result *run, const char *answer_path,
                         struct judgement *judgement, struct error *error)
{
    struct buffer answer = {0};

    *judgement = (struct judgement){0};
    if (!check_ending(run, error) ||
        !file_read(answer_path, (size_t)CHECKER_LIMITS.output_bytes, &answer, error))
        return false;

    char *text = text_clean(buffer_text(&answer), answer.length, SIZE_MAX);
    bool ok = checker_parse_answer(text, judgement, error);
    free(text);
    buffer_clear(&answer);
    return ok;
}
