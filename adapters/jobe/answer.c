/* An answer is too large to parse in memory, but nearly all of it is the report: one word that
 * follows a mark. That word is decoded into a file as it goes by, and the rest is parsed as usual.
 */
#include "adapters/jobe/answer.h"

#include <string.h>

#include "adapters/jobe/api.h"
#include "adapters/jobe/report.h"
#include "adapters/shared/stream.h"
#include "protocol/base/text.h"

#define REPORT_FILE "report"

enum place {
    BEFORE_WORD,
    IN_WORD,
    AFTER_WORD
};

struct splitter {
    enum place place;
    struct buffer rest; /* the answer without the word */
    FILE *report;
    char digits[4 * 4096];
    size_t digit_count;
};

/* What cannot be decoded is left out, and the report's seal then shows it. */
static void decode_digits(struct splitter *splitter)
{
    uint8_t bytes[sizeof splitter->digits];
    size_t length;

    if (sodium_base642bin(bytes, sizeof bytes, splitter->digits, splitter->digit_count, NULL,
                          &length, NULL, sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0)
        fwrite(bytes, 1, length, splitter->report);
    splitter->digit_count = 0;
}

static bool split(void *context, const char *bytes, size_t length, struct error *error)
{
    struct splitter *splitter = context;

    for (size_t i = 0; i < length; i++) {
        if (splitter->place == IN_WORD && bytes[i] != '"' && bytes[i] != '\\') {
            splitter->digits[splitter->digit_count++] = bytes[i];
            if (splitter->digit_count == sizeof splitter->digits)
                decode_digits(splitter);
            continue;
        }
        if (splitter->place == IN_WORD) {
            decode_digits(splitter);
            splitter->place = AFTER_WORD;
        } else if (splitter->place == BEFORE_WORD && bytes[i] == WIRE_REPORT_MARK) {
            splitter->place = IN_WORD;
        }
        buffer_add(&splitter->rest, &bytes[i], 1);
    }
    return splitter->rest.length <= API_SMALL_ANSWER_BYTES ||
           error_set(error, "the answer is long, and is not the launcher's report");
}

static enum outcome extract_report(const char *answer_path, const char *report_path,
                                   struct error *error)
{
    struct splitter splitter = {.report = stream_open(report_path, "we", error)};
    enum outcome outcome = OUTCOME_FAILED;
    struct buffer output = {0};

    if (splitter.report &&
        stream_close(splitter.report, file_stream(answer_path, split, &splitter, error), error))
        outcome = api_read_run(&splitter.rest, &output, error);
    if (outcome == OUTCOME_DONE && !text_equal(output.data, (char[]){WIRE_REPORT_MARK, '\0'})) {
        error_set(error, "the answer has no report from the launcher");
        outcome = OUTCOME_FAILED;
    }
    buffer_clear(&output);
    buffer_clear(&splitter.rest);
    return outcome;
}

static void read_answer(void *chore)
{
    struct batch *batch = chore;
    char *answer_path = batch_path(batch, BATCH_ANSWER_FILE);
    char *report_path = batch_path(batch, REPORT_FILE);

    batch->outcome = extract_report(answer_path, report_path, &batch->error);
    if (batch->outcome == OUTCOME_DONE)
        batch->outcome = report_read(batch, report_path);
    free(answer_path);
    free(report_path);
}

const struct chore_type answer_read = {read_answer, batch_release};
