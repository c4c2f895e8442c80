/* ejudge's testing report, in XML or BSON. */
#include "adapters/ejudge/report.h"
#include "protocol/base/text.h"
#include "tests/fuzz/support/invariants.h"

#define STATUS_CODE_PARTIAL 7 /* the verdict then comes from the report */

static bool grade(struct input input, size_t step, struct result *result)
{
    struct report_parser *parser = report_parser_new();
    struct ejudge_run run = {.status = STATUS_CODE_PARTIAL, .score = 1};
    struct error error = {0};
    bool ok = true;

    for (size_t at = 0; ok && at < input.length; at += step)
        ok = report_parser_feed(parser, input.bytes + at, MIN(step, input.length - at), &error);

    const struct ejudge_report *report = ok ? report_parser_finish(parser, &error) : NULL;
    assert(!report || report->row_count <= report->test_count);
    ok = report && grade_run(&run, report, result, &error);
    if (ok)
        check_result(result);
    else
        check_sentence(error.text);
    report_parser_free(parser);
    return ok;
}

/* The result is the same however the network cuts the report. */
bool fuzz_one(struct input input)
{
    struct result whole = {0}, cut = {0};
    bool is_taken = grade(input, input.length, &whole);
    bool is_taken_cut = grade(input, 1 + input_hash(input) % 97, &cut);

    assert(is_taken == is_taken_cut);
    assert(text_equal(whole.verdict, cut.verdict) && text_equal(whole.log, cut.log));
    assert(text_equal(whole.details, cut.details));
    result_clear(&whole);
    result_clear(&cut);
    return is_taken;
}
