#include "adapters/jobe/answer.h"

#include <string.h>

#include "adapters/jobe/api.h"
#include "adapters/jobe/report.h"
#include "adapters/shared/report_reader.h"
#include "protocol/base/text.h"

#define REPORT_FILE "report"

static enum outcome extract_report(const char *answer_path, const char *report_path,
                                   struct error *error)
{
    enum outcome outcome = OUTCOME_FAILED;
    struct buffer rest = {0}, output = {0};

    if (report_extract(answer_path, report_path, &rest, error))
        outcome = jobe_read_run(&rest, &output, error);
    if (outcome == OUTCOME_DONE && !text_equal(output.data, (char[]){WIRE_REPORT_MARK, '\0'})) {
        error_set(error, "the answer has no report from the launcher");
        outcome = OUTCOME_FAILED;
    }
    buffer_clear(&output);
    buffer_clear(&rest);
    return outcome;
}

static void read_answer(void *payload)
{
    struct batch *batch = payload;
    char *answer_path = batch_path(batch, BATCH_ANSWER_FILE);
    char *report_path = batch_path(batch, REPORT_FILE);

    batch->outcome = extract_report(answer_path, report_path, &batch->error);
    if (batch->outcome == OUTCOME_DONE)
        batch->outcome = batch_read_report(batch, report_path);
    free(answer_path);
    free(report_path);
}

const struct work_type batch_read_answer = {read_answer, batch_release};
