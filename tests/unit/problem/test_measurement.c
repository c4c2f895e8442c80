#include "tests/unit/problem/scratch.h"

#include "protocol/problem/measurement.h"
#include "protocol/problem/standard_io.h"

#define TWO_MODELS "{\"modelSolutions\": [{\"source\": \"b.py\", \"language\": \"python\"}]}"

static struct package *load(const char *folder, const char *overlay)
{
    json_object *parsed = json_parse_stored(overlay, json_type_object);
    struct error error;

    scratch_write_tests(folder, "10a 2a 2b");
    scratch_write(folder, "config.yml",
                  "type: standard-io@1\n"
                  "limits: {timeMs: 1000, memoryBytes: 4096}\n"
                  "groups: [{group: 10, points: 5}, {group: 2, points: 5}]\n"
                  "modelSolution: {source: models/a.cpp, language: cpp}\n");
    struct package *package = allocated(package_load(folder, STANDARD_IO_TYPE, parsed, &error));
    json_object_put(parsed);
    return package;
}

/* Every model takes these times. Gives the measurement, or the reason why there is none. */
static void assert_trial(struct package *package, int64_t first_ms, const char *expected)
{
    const struct test_record records[] = {
        {.run = {.time_ms = first_ms}, .comparison = {.equal = true}},
        {.run = {.time_ms = 9, .memory_bytes = 1}, .comparison = {.equal = true}},
        {.run = {.time_ms = 4, .memory_bytes = 1}, .comparison = {.equal = true}},
    };
    json_object *rows = json_new_array();
    struct result result = {0};
    struct error error;
    bool ok = true;

    standard_io_score(package, language_find("cpp"), NULL, records, &result);
    for (size_t i = 0; ok && i < package->model_count; i++)
        ok = measurement_add(rows, package, i, &result, &error);

    char *text = measurement_print(rows);
    assert_string_equal(ok ? text : error.text, expected);
    free(text);
    result_clear(&result);
    json_object_put(rows);
    package_free(package);
}

static void rows_have_the_slowest_test_of_each_group(void **state)
{
    assert_trial(load(*state, NULL), 7,
                 "{\"measured\":[{\"group\":2,\"timeMs\":9},{\"group\":10,\"timeMs\":7}]}");
}

static void several_models_name_their_languages_as_declared(void **state)
{
    assert_trial(load(*state, TWO_MODELS), 7,
                 "{\"measured\":[{\"group\":2,\"language\":\"cpp\",\"timeMs\":9},"
                 "{\"group\":10,\"language\":\"cpp\",\"timeMs\":7},"
                 "{\"group\":2,\"language\":\"python\",\"timeMs\":9},"
                 "{\"group\":10,\"language\":\"python\",\"timeMs\":7}]}");
}

static void a_model_must_score_in_full(void **state)
{
    assert_trial(load(*state, NULL), 1001,
                 "the model solution models/a.cpp scored 5 of 10 (Time limit exceeded), and must "
                 "score in full");
}

static void a_failure_is_passed_on(void **state)
{
    struct package *package = load(*state, NULL);
    json_object *rows = json_new_array();
    struct result result = {0};
    struct error error;

    result_fail(&result, "no judge");
    assert_false(measurement_add(rows, package, 0, &result, &error));
    assert_contains(error.text, "models/a.cpp could not be run: no judge");
    result_clear(&result);
    json_object_put(rows);
    package_free(package);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(rows_have_the_slowest_test_of_each_group),
        scratch_test(several_models_name_their_languages_as_declared),
        scratch_test(a_model_must_score_in_full),
        scratch_test(a_failure_is_passed_on),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
