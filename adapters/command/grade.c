#include "adapters/command/grade.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "adapters/command/answer.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"

/* A grader that scores for itself. */

static bool is_spelled_as_json(const char *number)
{
    const char *whole = number + (*number == '-');
    const char *end = whole + strspn(whole, "0123456789");

    return end > whole && (*whole != '0' || end == whole + 1) &&
           (*end != '.' || isdigit((unsigned char)end[1]));
}

/* json-c reads NaN, Infinity, 1., -.5 and 01.5, and would write them out again, which is not JSON.
 */
static bool has_sound_numbers(json_object *value)
{
    if (json_object_is_type(value, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(value); i++)
            if (!has_sound_numbers(json_object_array_get_idx(value, i)))
                return false;
    } else if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach (value, name, member) {
            (void)name;
            if (!has_sound_numbers(member))
                return false;
        }
    }
    return !json_object_is_type(value, json_type_double) ||
           (isfinite(json_object_get_double(value)) && is_spelled_as_json(json_print(value)));
}

/* The document as JSON in valid UTF-8, or NULL. */
static char *print_document(json_object *document, struct error *error)
{
    if (!has_sound_numbers(document)) {
        error_write(error, "it has a number that is not finite, or not written as JSON requires");
        return NULL;
    }

    const char *text = json_print(document);
    return text_clean(text, strlen(text), SIZE_MAX);
}

static bool is_container(json_object *value)
{
    return json_object_is_type(value, json_type_object) ||
           json_object_is_type(value, json_type_array);
}

static bool read_details(json_object *answer, struct result *result, struct error *error)
{
    json_object *given = json_object_object_get(answer, "details");
    bool is_text = json_object_is_type(given, json_type_string);

    if (!given)
        return true;
    if (!is_container(given) && !is_text)
        return error_set(error, "\"details\" is not an object, an array or a string");

    json_object *details = is_text ? json_parse(json_object_get_string(given),
                                                (size_t)json_object_get_string_len(given), error)
                                   : json_object_get(given);
    bool is_wrong_type = details && !is_container(details);
    if (is_container(details))
        result->details = print_document(details, error);
    json_object_put(details);
    if (is_wrong_type)
        return error_set(error, "\"details\" holds no object or array");
    return result->details || error_prefix(error, "\"details\"");
}

static bool read_extra(json_object *answer, struct result *result, struct error *error)
{
    json_object *given = json_object_object_get(answer, "extra");

    if (!given)
        return true;
    if (!json_object_is_type(given, json_type_object))
        return error_set(error, "\"extra\" is not an object");

    char *text = print_document(given, error);
    if (text)
        result->extra = json_parse(text, strlen(text), error);
    free(text);
    return result->extra || error_prefix(error, "\"extra\"");
}

/* A grader that has found no tests passes every one of them. */
static bool check_points(const struct result *result, struct error *error)
{
    return result->max_score > 0 ||
           text_equal(result->verdict, test_reason_verdict(REASON_COMPILATION_ERROR)) ||
           text_equal(result->verdict, test_reason_verdict(REASON_POLICY_VIOLATION)) ||
           error_set(error, "it gave 0 points of 0, as if it had no tests");
}

static bool read_verdict(json_object *answer, struct result *result, struct error *error)
{
    return answer_require(answer, "score", error) && answer_require(answer, "maxScore", error) &&
           answer_text(answer, "verdict", KIB, &result->verdict, error) &&
           answer_number(answer, "score", &result->score, error) &&
           answer_number(answer, "maxScore", &result->max_score, error) &&
           answer_text(answer, "log", BUILD_LOG_BYTES, &result->log, error) &&
           read_details(answer, result, error) && read_extra(answer, result, error) &&
           result_check(result, error) && check_points(result, error);
}

/* A grader that reports each test. */

static bool read_reason(json_object *test, enum test_reason *reason, struct error *error)
{
    static const char *const names[] = {
        [REASON_NONE] = "OK",          [REASON_WRONG_ANSWER] = "WA",  [REASON_TIME_LIMIT] = "TLE",
        [REASON_MEMORY_LIMIT] = "MLE", [REASON_OUTPUT_LIMIT] = "OLE", [REASON_RUNTIME_ERROR] = "RE",
    };
    const char *given = json_member_string(test, "verdict");

    for (*reason = REASON_NONE; given && *reason < COUNT_OF(names); ++*reason)
        if (strcasecmp(given, names[*reason]) == 0)
            return true;
    return error_set(error, "\"verdict\" is %.40s, and must be OK, WA, TLE, MLE, OLE or RE",
                     json_print(json_object_object_get(test, "verdict")));
}

static bool read_test(json_object *given, struct graded_test *test, struct error *error)
{
    test->time_ms = -1;
    return answer_require(given, "name", error) && answer_id(given, "name", &test->name, error) &&
           read_reason(given, &test->reason, error) &&
           answer_amount(given, "timeMs", ANSWER_MAX_TIME_MS, &test->time_ms, error) &&
           answer_amount(given, "memoryBytes", ANSWER_MAX_MEMORY_BYTES, &test->memory_bytes, error);
}

static bool read_tests(json_object *answer, struct grade *grade, struct error *error)
{
    json_object *tests = json_member(answer, "tests", json_type_array);
    size_t count = tests ? json_object_array_length(tests) : 0;

    if (count == 0 || count > PACKAGE_MAX_TESTS)
        return error_set(error, "\"tests\" is not an array of 1 to %d tests", PACKAGE_MAX_TESTS);
    grade->tests = xcalloc(count, sizeof *grade->tests);
    grade->test_count = count;
    for (size_t i = 0; i < count; i++)
        if (!read_test(json_object_array_get_idx(tests, i), &grade->tests[i], error))
            return error_prefix(error, "item %zu of \"tests\"", i + 1);
    return answer_text(answer, "log", BUILD_LOG_BYTES, &grade->text, error);
}

/* Either kind. */

static const char *const members[] = {
    [GRADE_VERDICT] = "verdict", [GRADE_TESTS] = "tests",   [GRADE_COMPILE_ERROR] = "compileError",
    [GRADE_REFUSED] = "refused", [GRADE_TICKET] = "ticket",
};

/* Beside a verdict, the others are unknown members like any other. */
static bool find_kind(json_object *answer, enum grade_kind *kind, struct error *error)
{
    *kind = GRADE_BAD;
    for (enum grade_kind each = GRADE_VERDICT; each < GRADE_BAD && *kind != GRADE_VERDICT; each++) {
        if (!json_has(answer, members[each]))
            continue;
        if (*kind != GRADE_BAD)
            return error_set(error, "it has both \"%s\" and \"%s\"", members[*kind], members[each]);
        *kind = each;
    }
    return *kind != GRADE_BAD ||
           error_set(error, "\"verdict\" is missing, and so are \"tests\", \"compileError\", "
                            "\"refused\" and \"ticket\"");
}

static bool read_grade(json_object *answer, struct grade *grade, struct error *error)
{
    if (!find_kind(answer, &grade->kind, error))
        return false;
    switch (grade->kind) {
    case GRADE_VERDICT:
        return read_verdict(answer, &grade->result, error);
    case GRADE_TESTS:
        return read_tests(answer, grade, error);
    case GRADE_TICKET:
        return answer_id(answer, "ticket", &grade->text, error);
    default:
        return answer_text(answer, members[grade->kind], BUILD_LOG_BYTES, &grade->text, error);
    }
}

bool grades_read_job(struct grades *grades, json_object *answer, struct error *error)
{
    *grades = (struct grades){xcalloc(1, sizeof(struct grade)), 1};
    return read_grade(answer, grades->items, error);
}

bool grades_read_poll(struct grades *grades, json_object *answer, struct error *error)
{
    json_object *results = json_object_object_get(answer, "results");

    /* PHP and Lua write an empty map as an array. */
    if (json_object_is_type(results, json_type_array) && json_object_array_length(results) == 0)
        return true;
    if (!json_object_is_type(results, json_type_object))
        return error_set(error, "\"results\" is not an object");
    grades->items = xcalloc((size_t)json_object_object_length(results) + 1, sizeof(struct grade));
    json_object_object_foreach (results, ticket, given) {
        struct grade *grade = &grades->items[grades->count];
        struct error fault;

        if (!given)
            continue;
        grades->count++;
        grade->of_ticket = xstrdup(ticket);
        if (!read_grade(given, grade, &fault)) {
            grade->kind = GRADE_BAD;
            text_replace(&grade->text, fault.text);
        }
    }
    return true;
}

void grades_clear(struct grades *grades)
{
    for (struct grade *grade = grades->items; grades->count > 0; grades->count--, grade++) {
        for (size_t i = 0; i < grade->test_count; i++)
            free(grade->tests[i].name);
        free(grade->tests);
        free(grade->text);
        free(grade->of_ticket);
        result_clear(&grade->result);
    }
    free(grades->items);
    grades->items = NULL;
}
