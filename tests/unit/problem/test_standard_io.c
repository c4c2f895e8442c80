#include "tests/unit/problem/scratch.h"

#include "protocol/problem/standard_io.h"

static struct package *load(const char *folder)
{
    struct error error;

    scratch_write_tests(folder, "1a 1b 2a");
    scratch_write(folder, "config.yml",
                  "type: standard-io@1\n"
                  "limits: {timeMs: 1000, memoryBytes: 4096}\n"
                  "overrideLimits: {cpp: {timeMs: 500}}\n"
                  "languages: [cpp, pypy3]\n"
                  "groups:\n"
                  "- {group: 2, points: 50, limits: {timeMs: 2000}}\n"
                  "- {group: 1, points: 5}\n");
    return allocated(package_load(folder, STANDARD_IO_TYPE, NULL, &error));
}

/* `expected` has single quotes for double ones. */
static void assert_details_have(const struct result *result, const char *expected)
{
    char *text = xstrdup(expected);

    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    assert_contains(result->details, text);
    free(text);
}

static void details_have_the_official_bytes(void **state)
{
    static const struct test_record records[] = {
        {{.time_ms = 1500, .memory_bytes = 100}, .comparison = {.equal = true}},
        {{.time_ms = 2}, .comparison = {.equal = true}},
        {{.time_ms = 3}, .comparison = {.note = "\"\0\x1b/\x7Fż\\", .note_length = 8}},
    };
    struct package *package = load(*state);
    struct result result = {0};

    standard_io_score(package, language_find("cpp"), "a warning\n", records, &result);
    assert_string_equal(result.verdict, "Wrong answer");
    assert_true(result.score == 50 && result.max_score == 55);
    assert_string_equal(result.log, "a warning\n");
    assert_details_have(
        &result, "{'type':'standard-io@1','limits':{'timeMs':500,'memoryBytes':4096},"
                 "'score':50.0,'maxScore':55.0,'compilation':{'status':'OK','log':''},'groups':["
                 "{'group':2,'points':50.0,'maxPoints':50.0,'status':'OK'},"
                 "{'group':1,'points':0.0,'maxPoints':5.0,'status':'ERROR'}],'tests':["
                 "{'no':'2a','group':2,'status':'OK','timeMs':1500,'memoryBytes':100,"
                 "'score':50.0,'maxScore':50.0,'note':''},"
                 "{'no':'1a','group':1,'status':'OK','timeMs':2,'score':0.0,'maxScore':2.5,"
                 "'note':''},"
                 "{'no':'1b','group':1,'status':'ERROR','timeMs':3,'score':0.0,'maxScore':2.5,"
                 "'note':'\\'\\u0000\\u001b/\x7Fż\\\\','reason':'wrongAnswer'}]}");
    result_clear(&result);
    package_free(package);
}

static void assert_refusal(const struct package *package, const char *language,
                           const char *file_name, const char *verdict, const char *log)
{
    struct result result = {0};

    assert_true(standard_io_refuse(package, language_find(language), file_name,
                                   STANDARD_IO_SOURCE_BYTES + 1, &result));
    assert_string_equal(result.verdict, verdict);
    assert_string_equal(result.log, log);
    assert_contains(result.details, log);
    assert_true(result.score == 0 && result.max_score == 55);
    result_clear(&result);
}

static void the_checks_before_a_build_come_in_order(void **state)
{
    struct package *package = load(*state);
    struct result result = {0};

    assert_refusal(package, "python", "main.txt", "PolicyViolation",
                   "This problem does not accept Python 3 (CPython). It accepts: cpp, pypy3.");
    assert_refusal(
        package, "cpp17-gcc", "main", "Compilation error",
        "main is not a file C++17 (GCC) accepts. Expected one of: .cpp, .cc, .cxx, .c++.");
    assert_refusal(package, "pypy3", "a.b.PY", "PolicyViolation",
                   "The submission is 8192 KiB, and a solution may be at most 8192 KiB.");
    assert_false(standard_io_refuse(package, language_find("cpp"), "a.C++",
                                    STANDARD_IO_SOURCE_BYTES, &result));
    assert_null(result.verdict);
    package_free(package);
}

static void when_nothing_ran_every_test_says_why(void **state)
{
    struct package *package = load(*state);
    struct result result = {0};

    standard_io_compile_error(package, language_find("cpp"), "a.cpp: no\n", &result);
    assert_details_have(&result, "'compilation':{'status':'ERROR','log':'a.cpp: no\\n'}");
    assert_details_have(&result, "{'no':'1b','group':1,'status':'ERROR','timeMs':0,'score':0.0,"
                                 "'maxScore':2.5,'note':'Compilation error',"
                                 "'reason':'compilationError'}");
    standard_io_refuse(package, language_find("c11-gcc"), "a.c", 1, &result);
    assert_details_have(&result, "'compilation':{'status':'WARNING','log':'This problem");
    assert_details_have(&result, "'note':'Policy violation','reason':'policyViolation'}]}");
    result_clear(&result);
    package_free(package);
}

static void a_blank_log_is_left_out_and_a_long_one_cut(void **state)
{
    struct package *package = load(*state);
    struct result result = {0};
    char *flood = xasprintf("%0*d", (int)BUILD_LOG_BYTES + 1, 0);

    standard_io_compile_error(package, language_find("cpp"), NULL, &result);
    assert_null(result.log);
    standard_io_compile_error(package, language_find("cpp"), " \n", &result);
    assert_null(result.log);
    standard_io_compile_error(package, language_find("cpp"), flood, &result);
    assert_int_equal(strlen(result.log), BUILD_LOG_BYTES);
    free(flood);
    result_clear(&result);
    package_free(package);
}

static void a_checker_gives_notes_and_shares(void **state)
{
    struct package *package = load(*state);
    char *long_comment = xasprintf("%060000d", 0);
    const struct test_record records[] = {
        {.judgement = {true, 33, "close"}},
        {.judgement = {true, 0, NULL}},
        {.judgement = {true, 100, long_comment}},
    };
    struct result result = {0};

    package->checker.source_path = xstrdup("check.cpp");
    standard_io_score(package, language_find("cpp"), NULL, records, &result);
    assert_string_equal(result.verdict, "Partial");
    assert_true(result.score == 19);
    assert_details_have(&result, "'OK','timeMs':0,'score':16.5,'maxScore':50.0,'note':'close'}");
    assert_details_have(&result, "'OK','timeMs':0,'score':0.0,'maxScore':2.5,'note':''}");
    assert_details_have(&result, long_comment);
    free(long_comment);
    result_clear(&result);
    package_free(package);
}

static void an_unofficial_language_takes_any_file_name(void **state)
{
    struct package *package = load(*state);
    struct language language = *language_find("cpp");
    struct result result = {0};

    language.unofficial = true;
    assert_false(standard_io_refuse(package, &language, "main.txt", 1, &result));
    package_free(package);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(details_have_the_official_bytes),
        scratch_test(the_checks_before_a_build_come_in_order),
        scratch_test(when_nothing_ran_every_test_says_why),
        scratch_test(a_blank_log_is_left_out_and_a_long_one_cut),
        scratch_test(a_checker_gives_notes_and_shares),
        scratch_test(an_unofficial_language_takes_any_file_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
