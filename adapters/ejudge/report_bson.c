/* Every member states its length, so the tests' data is stepped over, and nothing is followed more
 * than two levels down. The time depends on the number of tests, not on the size. */
#include <bson/bson.h>

#include "adapters/ejudge/report_formats.h"

#define MAX_MEMBERS 128 /* of the report, and of a test */

static bool damaged(struct error *error)
{
    return error_set(error, "it is damaged BSON");
}

static void take_number(const bson_iter_t *member, const char *name, int64_t *value)
{
    if (BSON_ITER_IS_KEY(member, name) && BSON_ITER_HOLDS_INT(member))
        *value = bson_iter_as_int64(member);
}

/* Whether a walk stopped at the end, and not at damage or at the limit. */
static bool is_complete(const bson_iter_t *walk, int members)
{
    return members < MAX_MEMBERS && walk->err_off == 0;
}

static bool read_test(struct ejudge_report *report, const bson_iter_t *document,
                      struct error *error)
{
    struct report_test test = {NULL, -1, -1, -1, -1, -1, -1, -1, -1};
    int64_t status = -1;
    bson_iter_t member;
    int count = 0;

    if (!BSON_ITER_HOLDS_DOCUMENT(document) || !bson_iter_recurse(document, &member))
        return damaged(error);
    for (; count < MAX_MEMBERS && bson_iter_next(&member); count++) {
        take_number(&member, "status", &status);
        take_number(&member, "num", &test.number);
        take_number(&member, "time", &test.time_ms);
        take_number(&member, "max_rss", &test.resident_bytes);
        take_number(&member, "max_memory_used", &test.virtual_bytes);
        take_number(&member, "score", &test.score);
        take_number(&member, "nominal_score", &test.max_score);
        take_number(&member, "term_signal", &test.signal);
        take_number(&member, "visibility", &test.visibility);
    }
    test.status = ejudge_status_by_code(status);
    return is_complete(&member, count) ? report_add_test(report, &test, error) : damaged(error);
}

static bool read_tests(struct ejudge_report *report, const bson_iter_t *array, struct error *error)
{
    bson_iter_t test;

    if (!BSON_ITER_HOLDS_ARRAY(array) || !bson_iter_recurse(array, &test))
        return damaged(error);
    while (bson_iter_next(&test))
        if (!read_test(report, &test, error))
            return false;
    return test.err_off == 0 || damaged(error);
}

static void read_uuid(struct ejudge_report *report, const bson_iter_t *member)
{
    const uint8_t *bytes;
    uint32_t length;
    char *text = report->uuid;

    bson_iter_binary(member, NULL, &length, &bytes);
    for (uint32_t i = 0; length == 16 && i < length; i++)
        text += sprintf(text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[i]);
}

static bool read_member(struct ejudge_report *report, const bson_iter_t *member,
                        struct error *error)
{
    take_number(member, "max_score", &report->max_score);
    take_number(member, "run_tests", &report->stated_count);
    take_number(member, "time_limit_ms", &report->time_limit_ms);
    if (BSON_ITER_IS_KEY(member, "uuid") && BSON_ITER_HOLDS_BINARY(member))
        read_uuid(report, member);
    if (BSON_ITER_IS_KEY(member, "compiler_output") && BSON_ITER_HOLDS_UTF8(member)) {
        uint32_t length;
        const char *text = bson_iter_utf8(member, &length);

        report_add_compiler_output(report, text, length);
    }
    return !BSON_ITER_IS_KEY(member, "tests") || read_tests(report, member, error);
}

bool report_read_bson(struct ejudge_report *report, const struct buffer *bytes, struct error *error)
{
    bson_iter_t member;
    int64_t status = -1;
    int count = 0;

    if (!bson_iter_init_from_data(&member, (const uint8_t *)bytes->data, bytes->length))
        return damaged(error);
    for (; count < MAX_MEMBERS && bson_iter_next(&member); count++) {
        take_number(&member, "status", &status);
        if (!read_member(report, &member, error))
            return false;
    }
    if (!is_complete(&member, count))
        return damaged(error);
    return status >= 0 || error_set(error, "it is not a testing report");
}
