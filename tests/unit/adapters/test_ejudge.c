#include "adapters/ejudge/report.h"
#include "tests/unit/unit.h"

#define ROOT "<testing-report>"

static const struct ejudge_run partial = {.status = 7, .score = 20}, refused = {.status = 1};

static struct buffer recording(const char *name)
{
    char *path = xasprintf(RECORDINGS "/ejudge/%s", name);
    struct buffer bytes = {0};
    struct error error;

    assert_true(file_read(path, MIB, &bytes, &error));
    free(path);
    return bytes;
}

/* The result of a report that arrives in pieces of `step` bytes. */
static struct result grade(const struct ejudge_run *run, const struct buffer *bytes, size_t step)
{
    struct report_parser *parser = report_parser_new();
    struct result result = {0};
    struct error error;
    bool fed = true;

    for (size_t at = 0; fed && at < bytes->length; at += step)
        fed = report_parser_feed(parser, bytes->data + at, MIN(step, bytes->length - at), &error);
    const struct ejudge_report *report = fed ? report_parser_finish(parser, &error) : NULL;
    if (!report || !grade_run(run, report, &result, &error))
        result_fail(&result, "%s", error.text);
    report_parser_free(parser);
    return result;
}

static void recorded_reports_read_alike_however_they_are_cut(void **state)
{
    static const struct {
        const char *name;
        const struct ejudge_run *run;
        const char *verdict, *part;
    } cases[] = {
        {"partial.xml", &partial, "Wrong answer", "\"no\":\"5\""},
        {"partial.bson", &partial, "Wrong answer", "\"no\":\"5\""},
        {"compile-error.xml", &refused, "Compilation error", "return x < \\\"é\\\""},
        {"compile-error.bson", &refused, "Compilation error", "'x' undeclared"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer bytes = recording(cases[i].name);
        struct result whole = grade(cases[i].run, &bytes, bytes.length);

        assert_contains(whole.verdict, cases[i].verdict);
        assert_contains(whole.details, cases[i].part);
        assert_true(whole.max_score == (cases[i].run == &partial ? 100 : 1));
        assert_null(strstr(whole.details, "Answers do not match"));
        for (size_t step = 1; step < 20; step++) {
            struct result cut = grade(cases[i].run, &bytes, step);

            assert_contains(cut.details, whole.details);
            result_clear(&cut);
        }
        result_clear(&whole);
        buffer_clear(&bytes);
    }
}

static void a_damaged_report_tells_no_secret_and_a_short_one_is_no_verdict(void **state)
{
    static const char *const names[] = {"partial.xml", "partial.bson"};
    uint64_t seed = 4;

    (void)state;
    for (size_t round = 0; round < 4000; round++) {
        struct buffer bytes = recording(names[round % 2]);
        bool is_short = round % 8 < 2;

        if (is_short)
            bytes.length = random_below(&seed, (uint32_t)bytes.length - 1);
        for (int flips = 0; !is_short && flips < 3; flips++)
            bytes.data[random_below(&seed, (uint32_t)bytes.length)] =
                (char)random_below(&seed, 256);

        struct result result = grade(&partial, &bytes, 1 + random_below(&seed, 5000));
        assert_true(result.failure_reason || !is_short);
        assert_null(strstr(result.details ? result.details : result.failure_reason, "correct:"));
        assert_null(result.log);
        result_clear(&result);
        buffer_clear(&bytes);
    }
}

static void xml_past_a_limit_is_refused(void **state)
{
    static const struct {
        const char *head, *piece;
        int count;
        const char *why;
    } cases[] = {
        {"<!DOCTYPE r [<!ENTITY a 'aa'>]>" ROOT, "&a;", 1, "document type"},
        {"<!DOCTYPE r SYSTEM 'absent.dtd'>" ROOT, "", 0, "document type"},
        {ROOT, "&a;", 1, "undefined entity"},
        {ROOT, "<a>", 16, "too deeply"},
        {ROOT "<a b='", "0123456789", 30000, "a tag of over"},
        {ROOT "<tests>", "<test num='1' status='OK' visibility='hidden'/>", 10001, "10000 tests"},
        {ROOT "<tests>", "<test num='1' status='ZZ'/>", 1, "no verdict"},
        {"<html>", "", 0, "not a testing report"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer bytes = {0};

        buffer_add_text(&bytes, cases[i].head);
        for (int n = 0; n < cases[i].count; n++)
            buffer_add_text(&bytes, cases[i].piece);
        struct result result = grade(&partial, &bytes, bytes.length);
        assert_contains(result.failure_reason, cases[i].why);
        result_clear(&result);
        buffer_clear(&bytes);
    }
}

static void a_filter_is_short_for_consecutive_runs_and_shallow_for_any(void **state)
{
    static int64_t ids[10000];
    int depth = 0, deepest = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        ids[i] = (int64_t)i + 7;
    char *filter = runs_filter_ended(ids, COUNT_OF(ids));
    assert_contains(filter, "id>=7&&id<=10006&&status!=");
    free(filter);

    for (size_t i = 0; i < COUNT_OF(ids); i++)
        ids[i] = 3 * (int64_t)i + 1000000;
    filter = runs_filter_ended(ids, COUNT_OF(ids));
    for (const char *c = filter; *c; c++) {
        depth += (*c == '(') - (*c == ')');
        deepest = MAX(deepest, depth);
    }
    assert_true(deepest >= 1 && deepest <= 28);
    assert_true(*filter && strlen(filter) <= MIB);
    free(filter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recorded_reports_read_alike_however_they_are_cut),
        cmocka_unit_test(a_damaged_report_tells_no_secret_and_a_short_one_is_no_verdict),
        cmocka_unit_test(xml_past_a_limit_is_refused),
        cmocka_unit_test(a_filter_is_short_for_consecutive_runs_and_shallow_for_any),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
