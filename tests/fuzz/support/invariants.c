#include "tests/fuzz/support/invariants.h"

#include <math.h>
#include <regex.h>
#include <unistr.h>

#include "protocol/base/text.h"
#include "protocol/problem/score.h"

void check_text(const char *text, size_t limit)
{
    assert(!text || strlen(text) <= limit);
    assert(!text || !u8_check((const uint8_t *)text, strlen(text)));
}

void check_sentence(const char *text)
{
    assert(!text_is_blank(text));
    check_text(text, SIZE_MAX);
}

static bool is_json_number(const char *text)
{
    static regex_t grammar;

    if (!grammar.re_nsub)
        regcomp(&grammar, "^-?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][-+]?[0-9]+)?$", REG_EXTENDED);
    return regexec(&grammar, text, 0, NULL, 0) == 0;
}

/* json-c reads and writes numbers that the Server and a browser refuse. */
static void check_numbers(json_object *value)
{
    if (json_object_is_type(value, json_type_double))
        assert(isfinite(json_object_get_double(value)) && is_json_number(json_print(value)));
    if (json_object_is_type(value, json_type_array))
        for (size_t i = 0; i < json_object_array_length(value); i++)
            check_numbers(json_object_array_get_idx(value, i));
    if (!json_object_is_type(value, json_type_object))
        return;
    json_object_object_foreach (value, name, member) {
        (void)name;
        check_numbers(member);
    }
}

/* Reads a document back as its receiver would. */
static json_object *read_back(const char *text)
{
    struct error error;
    json_object *document = json_parse(text, strlen(text), &error);

    assert(document);
    check_text(text, SIZE_MAX);
    check_numbers(document);
    return document;
}

void check_result(const struct result *result)
{
    json_object *report = result_to_report(result), *received = read_back(json_print(report));
    double score, max_score;
    struct error error;

    if (result->failure_reason) {
        check_sentence(result->failure_reason);
        assert(!result->verdict && !result->details);
    } else {
        assert(result_check(result, &error));
        assert(json_member_number(received, "score", &score));
        assert(json_member_number(received, "maxScore", &max_score));
        assert(score >= 0 && score <= max_score);
        check_sentence(result->verdict);
    }
    check_text(result->log, BUILD_LOG_BYTES);
    if (result->details)
        json_object_put(read_back(result->details));
    json_object_put(received);
    json_object_put(report);
}

static void check_program(const struct package *package, const struct package_program *program)
{
    if (!program->source_path)
        return;
    assert(strncmp(program->source_path, package->folder, strlen(package->folder)) == 0);
    assert(!strstr(program->source_path + strlen(package->folder), "/../"));
}

static void check_test(const struct package *package, size_t test, const struct language *language)
{
    struct run_limits limits = package_test_limits(package, test, language);
    const struct package_group *group = &package->groups[package->tests[test].group];

    assert(limits.time_ms > 0 && limits.time_ms <= PACKAGE_MAX_TIME_MS);
    assert(limits.memory_bytes > 0 && limits.memory_bytes <= PACKAGE_MAX_MEMORY_BYTES);
    assert(test >= group->first_test && test < group->first_test + group->test_count);
    assert(text_is_made_of(package->tests[test].name, TEXT_ALPHANUMERIC, SIZE_MAX));
}

/* Each bit of `failures` fails some of the tests. */
static void check_score(const struct package *package, uint32_t failures)
{
    struct test_outcome *outcomes = xcalloc(package->test_count, sizeof *outcomes);
    struct result result = {0};

    for (size_t i = 0; i < package->test_count; i++)
        outcomes[i] =
            outcome_of_comparison(&(struct comparison){.equal = !(failures >> i % 32 & 1)});
    details_conclude(package, official_languages, (struct compilation){"OK", ""}, outcomes,
                     &result);
    check_result(&result);
    assert(failures ||
           (result.score == result.max_score && text_equal(result.verdict, "Accepted")));
    assert(!(failures & 1) || text_equal(result.verdict, "Wrong answer"));
    result_clear(&result);
    free(outcomes);
}

void check_package(const struct package *package, uint32_t chance)
{
    assert(package->test_count > 0 && package->test_count <= PACKAGE_MAX_TESTS);
    for (size_t i = 0; i < package->test_count; i++)
        check_test(package, i, &official_languages[(chance + i) % official_language_count]);
    check_program(package, &package->checker);
    check_program(package, &package->interactor);
    for (size_t i = 0; i < package->model_count; i++)
        check_program(package, &package->models[i]);
    check_score(package, 0);
    check_score(package, chance);
}
