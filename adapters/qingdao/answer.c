/* An answer may be too large to parse in memory, but nearly all of it is the report: a string that
 * starts with a mark. What follows the mark is decoded into a file, and the rest is parsed. */
#include <string.h>

#include "adapters/qingdao/api.h"
#include "adapters/qingdao/assignment.h"
#include "adapters/shared/stream.h"
#include "protocol/base/text.h"

#define DIGITS TEXT_ALPHANUMERIC "-_"
#define STEP_DIGITS (4 * 4096)

/* Stops before the first byte that is no digit. A report that is damaged fails at its seal. */
static void decode_report(FILE *answer, FILE *report)
{
    char digits[STEP_DIGITS + 1];
    uint8_t bytes[STEP_DIGITS];
    size_t got, count, length;

    do {
        got = fread(digits, 1, STEP_DIGITS, answer);
        digits[got] = '\0';
        count = strspn(digits, DIGITS);
        if (sodium_base642bin(bytes, sizeof bytes, digits, count, NULL, &length, NULL,
                              sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0)
            fwrite(bytes, 1, length, report);
    } while (count == STEP_DIGITS);
    fseeko(answer, -(off_t)(got - count), SEEK_CUR);
}

static bool take_apart(FILE *answer, FILE *report, struct buffer *rest, struct error *error)
{
    for (int byte, before = EOF; (byte = getc(answer)) != EOF; before = byte) {
        if (rest->length == QINGDAO_SMALL_ANSWER_BYTES)
            return error_set(error, "the answer is long, and is not the launcher's report");
        buffer_add(rest, &(char){(char)byte}, 1);
        if (before == '"' && byte == WIRE_REPORT_MARK)
            decode_report(answer, report);
    }
    return true;
}

static bool extract_report(struct assignment *assignment, struct buffer *rest)
{
    struct error *error = &assignment->error;
    FILE *answer = stream_open(assignment->answer_path, "re", error);

    if (!answer)
        return false;
    FILE *report = stream_open(assignment->report_path, "we", error);
    bool ok = report && stream_close(report, take_apart(answer, report, rest, error), error);
    fclose(answer);
    return ok;
}

static void read_answer(void *chore)
{
    struct assignment *assignment = chore;
    struct buffer rest = {0};
    char *output = extract_report(assignment, &rest)
                       ? qingdao_read_output(&rest, &assignment->is_out_of_room, &assignment->error)
                       : NULL;

    assignment->ok = output && assignment_read_report(assignment);
    free(output);
    buffer_clear(&rest);
}

const struct chore_type assignment_read_answer = {read_answer, assignment_release};
