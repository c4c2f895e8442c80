#include "adapters/command/score.h"

#include <ctype.h>

#include "adapters/shared/scorecard.h"
#include "protocol/problem/standard_io.h"

/* As with the names of a package's files, letter case makes no difference. The caller frees it. */
static char *key_of(const char *name)
{
    char *key = xstrdup(name);

    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return key;
}

/* `places` is an object, used as a hash table. */
static bool index_tests(const struct grade *grade, json_object *places, struct error *error)
{
    for (size_t i = 0; i < grade->test_count; i++) {
        char *key = key_of(grade->tests[i].name);
        bool is_new = !json_has(places, key);

        json_set_int(places, key, (int64_t)i);
        free(key);
        if (!is_new)
            return error_set(error, "test \"%.40s\" is there twice", grade->tests[i].name);
    }
    return true;
}

/* A measurement over the limit counts even if the grader has let the test pass. */
static struct test_outcome outcome_of_test(const struct graded_test *test, struct run_limits limits)
{
    struct run_result run = {.time_ms = MAX(test->time_ms, 0), .memory_bytes = test->memory_bytes};

    if (test->reason == REASON_NONE)
        return outcome_of_run(&run, &limits, &(struct comparison){.equal = true});

    struct test_outcome outcome = outcome_of_failure(test->reason);

    outcome.time_ms = run.time_ms;
    outcome.memory_bytes = run.memory_bytes;
    return outcome;
}

static bool score_groups(const struct grade *grade, json_object *places,
                         const struct ticket_package *read, struct result *result,
                         struct error *error)
{
    const struct package *package = read->package;
    struct test_outcome *outcomes = xcalloc(package->test_count, sizeof *outcomes);
    bool ok = grade->test_count <= package->test_count ||
              error_set(error, "it has %zu tests, and the package has %zu", grade->test_count,
                        package->test_count);

    for (size_t i = 0; ok && i < package->test_count; i++) {
        int64_t place;

        ok = json_member_int(places, package->tests[i].name, &place) ||
             error_set(error, "test \"%s\" is missing", package->tests[i].name);
        if (ok)
            outcomes[i] = outcome_of_test(&grade->tests[place],
                                          package_test_limits(package, i, read->language));
    }
    if (ok)
        standard_io_conclude(package, read->language, grade->text, outcomes, result);
    free(outcomes);
    return ok;
}

static bool score_each_test(const struct grade *grade, struct result *result, struct error *error)
{
    struct scorecard_row *rows = xcalloc(grade->test_count + 1, sizeof *rows);
    struct scorecard card = {.reason = grade->kind == GRADE_COMPILE_ERROR ? REASON_COMPILATION_ERROR
                                                                          : REASON_NONE,
                             .max_score = (double)MAX(grade->test_count, 1),
                             .time_ms = -1,
                             .compiler_log = grade->text,
                             .rows = rows,
                             .row_count = grade->test_count};

    for (size_t i = 0; i < grade->test_count; i++) {
        const struct graded_test *test = &grade->tests[i];

        rows[i] = (struct scorecard_row){.name = test->name,
                                         .group = (int64_t)i + 1,
                                         .reason = test->reason,
                                         .time_ms = test->time_ms,
                                         .memory_bytes = test->memory_bytes,
                                         .score = test->reason == REASON_NONE,
                                         .max_score = 1};
        card.score += rows[i].score;
        card.reason = card.reason ? card.reason : test->reason;
    }
    bool ok = scorecard_conclude(&card, result, error);

    free(rows);
    return ok;
}

bool command_score(const struct grade *grade, const struct ticket_package *read,
                   struct result *result, struct error *error)
{
    if (read->package && grade->kind == GRADE_COMPILE_ERROR) {
        standard_io_compile_error(read->package, read->language, grade->text, result);
        return true;
    }

    json_object *places = json_new_object();
    bool ok = index_tests(grade, places, error) &&
              (read->package ? score_groups(grade, places, read, result, error)
                             : score_each_test(grade, result, error));

    json_object_put(places);
    return ok;
}
