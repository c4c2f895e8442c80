#include "gateway/cli/import/proof.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "adapters/formats/foreign_files.h"
#include "gateway/cli/output.h"
#include "gateway/evaluate/evaluate.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define JUDGING_LIMIT_MS DAY_MS /* only a backstop: the pool has deadlines of its own */
#define MAX_BUILDS 3
#define SLOW_PROOF_MS MINUTE_MS
#define QUOTED_BYTES 300

/* The languages to try for a family, best first. Contests run Python on PyPy. */
static const struct {
    const char *family;
    const char *ids[9];
} dialects[] = {
    {"c", {"c11-gcc", "c23-gcc", "c99-gcc", "c11-clang", "c23-clang", "c99-clang"}},
    {"cpp",
     {"cpp17-gcc", "cpp20-gcc", "cpp11-gcc", "cpp23-gcc", "cpp17-clang", "cpp20-clang",
      "cpp11-clang", "cpp23-clang"}},
    {"python", {"pypy3", "python3"}},
};

static struct string_list served_languages(const struct prover *prover, const char *family,
                                           struct needs needs)
{
    const char *const own[] = {family, NULL}, *const *ids = own;
    struct string_list served = {0};

    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (text_equal(dialects[i].family, family))
            ids = dialects[i].ids;
    needs.problem_type = STANDARD_IO_TYPE;
    needs.takes_executor = true;
    for (; *ids; ids++) {
        needs.language = *ids;
        if (pool_serves(prover->pool, &needs))
            string_list_add(&served, *ids);
    }
    return served;
}

static struct string_list checker_languages(const struct prover *prover,
                                            const struct conversion *conversion)
{
    return served_languages(prover, conversion->checker.family,
                            (struct needs){.checks = !conversion->problem->interactor.source});
}

void prover_choose_checker_language(const struct prover *prover, struct conversion *conversion)
{
    struct string_list served = checker_languages(prover, conversion);

    if (served.count && !string_list_has(&served, conversion->checker_language))
        conversion->checker_language = foreign_printf(conversion->problem, "%s", served.items[0]);
    string_list_clear(&served);
}

static struct needs solving_needs(const struct conversion *conversion)
{
    return (struct needs){.interactor_language = conversion->problem->interactor.source
                                                     ? conversion->checker_language
                                                     : NULL};
}

const char *proof_obstacle(const struct proof *proof)
{
    if (!proof->prover)
        return "no executor is configured";
    if (!proof->conversion->checker.text)
        return NULL;
    struct needs needs = solving_needs(proof->conversion);

    needs.problem_type = STANDARD_IO_TYPE;
    needs.language = proof->conversion->checker_language;
    needs.takes_executor = true;
    needs.checks = !needs.interactor_language;
    if (pool_serves(proof->prover->pool, &needs))
        return NULL;
    return needs.checks ? "no executor can run its checker" : "no executor can run its interactor";
}

struct judging {
    struct waiter *waiter;
    struct result result;
};

static void on_started(void *context, const char *backend)
{
    (void)context;
    log_debug("judging on %s", backend);
}

static void on_set_back(void *context, const char *backend, const char *note)
{
    (void)context;
    (void)backend;
    progress_erase();
    log_warning("%s", note);
}

static void on_evaluated(void *context, struct result *result, json_object *facts)
{
    struct judging *judging = context;

    (void)facts;
    judging->result = *result;
    *result = (struct result){0};
    waiter_resume(judging->waiter);
}

static struct result judge_once(const struct proof *proof, const struct foreign_solution *solution,
                                const char *language)
{
    struct foreign_problem *problem = proof->conversion->problem;
    const struct language *official = language_find(language);
    const char *folder = foreign_new_path(problem);
    const char *id = foreign_printf(problem, "import-%lld-%d-%zu", (long long)clock_wall_ms(),
                                    (int)getpid(), problem->stored);
    struct judging judging = {.waiter = proof->prover->waiter};
    json_object *config = json_new_object(), *limits = json_new_object();
    struct error error;
    const struct evaluation_request request = {
        .loop = judging.waiter->loop,
        .pool = proof->prover->pool,
        .submission = {.job_id = id,
                       .submission_id = id,
                       .problem_type = STANDARD_IO_TYPE,
                       .language = language,
                       .source_path = solution->path,
                       .file_name =
                           official ? official->family->file_name : name_base(solution->name),
                       .package_folder = proof->folder,
                       .config = config},
        .folder = folder,
        .builds_folder = proof->builds_folder,
        .measures = proof->measures,
        .started = on_started,
        .set_back = on_set_back,
        .done = on_evaluated,
        .context = &judging,
    };

    json_set_int(limits, "timeMs", problem->limits.time_ms);
    json_set(config, "limits", limits);
    if (!file_make_folders(folder, &error) ||
        !waiter_await(judging.waiter, evaluate(&request), JUDGING_LIMIT_MS, &error))
        result_fail(&judging.result, "%s", error.text);
    if (!file_remove_tree(folder, &error))
        log_debug("%s", error.text); /* it goes with the problem's other files */
    json_object_put(config);
    return judging.result;
}

/* What a solution did, in the terms of the labels. */
struct conduct {
    unsigned labels;
    int64_t slowest_ms;
    const char *first_failure; /* NULL if no test failed */
};

/* The test that `details` calls so. */
static const struct foreign_test *find_test(const struct foreign_problem *problem, const char *name,
                                            int64_t *group_time_ms)
{
    size_t number = strtoul(name, NULL, 10);
    const struct foreign_group *group =
        number < problem->group_count ? problem->groups[number] : NULL;

    for (size_t i = 0; group && i < group->count; i++) {
        *group_time_ms = group->limits.time_ms;
        if (text_equal(convert_test_name(problem, number, i).text, name))
            return &group->tests[i];
    }
    return NULL;
}

static unsigned labels_of_failure(json_object *test, int64_t limit_ms)
{
    const char *reason = cell_text(test, "reason");

    /* AlgoJudge calls a run that is too slow a wrong answer if its output so far is wrong. */
    if (text_equal(reason, "timeLimit") ||
        (text_equal(reason, "wrongAnswer") && cell_number(test, "timeMs") > limit_ms))
        return LABEL_SLOW;
    if (text_equal(reason, "memoryLimit"))
        return LABEL_MEMORY;
    if (text_equal(reason, "runtimeError"))
        return LABEL_CRASHES;
    return word_is_among(reason, "wrongAnswer outputLimit") ? LABEL_WRONG : 0;
}

static struct conduct read_conduct(struct foreign_problem *problem, const struct result *result)
{
    json_object *details = json_parse_stored(result->details, json_type_object);
    int64_t limit_ms = cell_number(json_member(details, "limits", json_type_object), "timeMs");
    struct conduct conduct = {0};

    for (size_t i = 0; i < cell_count(details, "tests"); i++) {
        json_object *test = cell_item(details, "tests", i);
        int64_t group_ms = 0;

        if (cell_number(test, "timeMs") > conduct.slowest_ms)
            conduct.slowest_ms = cell_number(test, "timeMs");
        if (text_equal(cell_text(test, "status"), "OK"))
            continue;
        const struct foreign_test *original = find_test(problem, cell_text(test, "no"), &group_ms);

        conduct.labels |= labels_of_failure(test, group_ms ? group_ms : limit_ms);
        /* Other judges stop a solution that its interactor rejects. Here it may crash or hang. */
        if (problem->interactor.source)
            conduct.labels |= LABEL_WRONG;
        if (!conduct.first_failure)
            conduct.first_failure =
                foreign_printf(problem, "%s (%s)%s%s", cell_text(test, "no"),
                               original ? original->name : "unknown",
                               cell_text(test, "note")[0] ? ": " : "", cell_text(test, "note"));
    }
    /* Where a checker scores, the jury's accepted solutions are often not the best there are. */
    if (word_is_among(result->verdict, "Accepted Partial"))
        conduct.labels |= LABEL_ACCEPTED;
    if (result->score > 0 && result->score < result->max_score)
        conduct.labels |= LABEL_PARTIAL;
    json_object_put(details);
    return conduct;
}

static bool has_stated_score(const struct proof *proof, const struct foreign_solution *solution,
                             const struct result *result)
{
    double score = result->score / proof->conversion->scale;
    /* A checker's score is rounded to a whole percentage. */
    double slack =
        proof->conversion->problem->checker.source || proof->conversion->problem->interactor.source
            ? result->max_score / proof->conversion->scale / 200
            : 0;

    return score >= solution->least_score - slack - 0.01 &&
           score <= solution->most_score + slack + 0.01;
}

static const char *describe_labels(struct foreign_problem *problem,
                                   const struct foreign_solution *solution)
{
    static const char *const names[] = {"accepted",      "wrong",           "too slow",
                                        "runtime error", "too much memory", "partial"};
    struct string_list parts = {0};

    if (solution->labels == LABEL_SCORE)
        return solution->least_score == solution->most_score
                   ? foreign_printf(problem, "score %g", solution->most_score)
                   : foreign_printf(problem, "score %g to %g", solution->least_score,
                                    solution->most_score);
    if ((solution->labels & ~(unsigned)LABEL_PARTIAL) == LABEL_REJECTED)
        return "rejected";
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (solution->labels & 1U << i)
            string_list_add(&parts, names[i]);
    const char *text = foreign_keep(problem, string_list_join(&parts, " or "), free);

    string_list_clear(&parts);
    return text;
}

/* The first line of a log that speaks of an error, or else its start. */
static const char *quote_log(struct foreign_problem *problem, const char *log)
{
    const char *start = log ? log : "", *line = strstr(start, "error");

    while (line && line > start && line[-1] != '\n')
        line--;
    line = line ? line : start;
    return foreign_keep(problem, text_clean(line, strcspn(line, "\n"), QUOTED_BYTES), free);
}

/* Gives what is to be said about it, or NULL. */
static const char *weigh(struct proof *proof, const struct foreign_solution *solution,
                         const struct result *result, json_object *row)
{
    struct foreign_problem *problem = proof->conversion->problem;
    const char *note;
    bool agrees = false;

    json_set_string(row, "verdict", result->verdict);
    if (result->failure_reason) {
        note = foreign_printf(problem, "could not be judged: %s", result->failure_reason);
    } else if (text_equal(result->verdict, "PolicyViolation")) {
        return foreign_printf(problem, "the policy refuses it: %s",
                              quote_log(problem, result->log));
    } else if (text_equal(result->verdict, "Compilation error")) {
        note =
            foreign_printf(problem, "got Compilation error: %s", quote_log(problem, result->log));
    } else {
        struct conduct conduct = read_conduct(problem, result);

        agrees = solution->labels == LABEL_SCORE ? has_stated_score(proof, solution, result)
                                                 : (solution->labels & conduct.labels) != 0;
        proof->slowest_ms = MAX(proof->slowest_ms, MAX(conduct.slowest_ms, 1));
        note = foreign_printf(problem, "got %s, %g of %g, %s%s", result->verdict, result->score,
                              result->max_score,
                              conduct.first_failure ? "on test " : "and passed every test",
                              conduct.first_failure ? conduct.first_failure : "");
    }
    if (!result->failure_reason)
        json_set_number(row, "score", result->score);
    json_set_bool(row, "agrees", agrees);
    /* A package on which everything fails would agree with every other label. */
    proof->is_proved |= agrees && (solution->labels == LABEL_ACCEPTED ||
                                   (solution->labels == LABEL_SCORE && solution->least_score > 0 &&
                                    solution->least_score == solution->most_score));
    if (!agrees)
        foreign_refuse(problem, "%s is labelled \"%s\", but %s", solution->name,
                       describe_labels(problem, solution), note);
    return agrees ? NULL : note;
}

/* A package does not say which standard of a language its sources are in. */
static struct result judge_in_any(const struct proof *proof,
                                  const struct foreign_solution *solution,
                                  const struct string_list *languages)
{
    struct result result = {0};

    for (size_t i = 0; i < languages->count && i < MAX_BUILDS &&
                       (i == 0 || text_equal(result.verdict, "Compilation error"));
         i++) {
        result_clear(&result);
        result = judge_once(proof, solution, languages->items[i]);
    }
    return result;
}

static const struct foreign_test *find_largest_test(const struct foreign_problem *problem)
{
    const struct foreign_test *largest = NULL;
    int64_t most = 0;

    for (size_t number = 1; number < problem->group_count; number++) {
        const struct foreign_group *group = problem->groups[number];

        for (size_t i = 0; group->points > 0 && i < group->count; i++) {
            int64_t bytes = group->tests[i].input ? file_size(group->tests[i].input) : 0;

            largest = bytes >= most ? &group->tests[i] : largest;
            most = MAX(most, bytes);
        }
    }
    return largest;
}

static struct result judge_on_some(const struct proof *proof,
                                   const struct foreign_solution *solution,
                                   const struct string_list *languages,
                                   const struct foreign_test *tests, size_t count)
{
    struct conversion conversion = *proof->conversion;
    struct proof shortened = *proof;

    conversion.only = tests;
    conversion.only_count = count;
    shortened.folder = convert_and_unpack(&conversion, foreign_new_path(conversion.problem));
    return judge_in_any(&shortened, solution, languages);
}

/* The number of the first group in which it earns points, or 0. */
static size_t find_scoring_group(const struct proof *proof, const struct foreign_solution *solution,
                                 const struct string_list *languages,
                                 const struct foreign_test *failed)
{
    const struct foreign_problem *problem = proof->conversion->problem;

    for (size_t number = 1; number < problem->group_count; number++) {
        const struct foreign_group *group = problem->groups[number];
        bool is_hopeless = group->points <= 0;

        for (size_t i = 0; i < group->count; i++)
            is_hopeless |= &group->tests[i] == failed;
        if (is_hopeless)
            continue;
        struct result result =
            judge_on_some(proof, solution, languages, group->tests, group->count);
        bool scores = !result.failure_reason && result.score > 0;

        result_clear(&result);
        if (scores)
            return number;
    }
    return 0;
}

/* One failed test bears out "too slow", and with one group that earns points "partial", while all
 * tests can take many minutes. So the likeliest to fail goes first, alone. Gives what was judged,
 * if that bears the label out. */
static const char *try_few_tests(const struct proof *proof, const struct foreign_solution *solution,
                                 const struct string_list *languages, json_object *row)
{
    struct foreign_problem *problem = proof->conversion->problem;
    const char *note = NULL;

    if (!(solution->labels & (LABEL_SLOW | LABEL_PARTIAL)) || (solution->labels & LABEL_ACCEPTED) ||
        (int64_t)problem->test_count * run_stop_time_ms(problem->limits.time_ms) < SLOW_PROOF_MS)
        return NULL;
    const struct foreign_test *largest = find_largest_test(problem);
    struct result result = judge_on_some(proof, solution, languages, largest, largest != NULL);
    struct conduct conduct = read_conduct(problem, &result);
    unsigned faults = conduct.labels & LABEL_REJECTED;

    if (faults & solution->labels) {
        note = foreign_printf(problem, "judged only on test %s", conduct.first_failure);
    } else if (faults && (solution->labels & LABEL_PARTIAL)) {
        size_t group = find_scoring_group(proof, solution, languages, largest);

        if (group)
            note = foreign_printf(problem,
                                  "judged only up to group %zu, which earns points, and "
                                  "on test %s",
                                  group, conduct.first_failure);
    }
    if (note) {
        json_set_string(row, "verdict", result.verdict);
        json_set_bool(row, "agrees", true);
    }
    result_clear(&result);
    return note;
}

static const char *judge_and_weigh(struct proof *proof, const struct foreign_solution *solution,
                                   json_object *row)
{
    struct foreign_problem *problem = proof->conversion->problem;
    struct string_list languages =
        served_languages(proof->prover, solution->family, solving_needs(proof->conversion));

    if (!languages.count)
        return foreign_printf(problem, "no executor has %s", solution->family);
    const char *note = try_few_tests(proof, solution, &languages, row);

    if (!note) {
        struct result result = judge_in_any(proof, solution, &languages);

        note = weigh(proof, solution, &result, row);
        result_clear(&result);
    }
    string_list_clear(&languages);
    return note;
}

void proof_judge(struct proof *proof, const struct foreign_solution *solution)
{
    static const char *const results[] = {"verdict", "score", "agrees"};
    struct foreign_problem *problem = proof->conversion->problem;
    json_object *row = json_new_object();
    const char *note = proof_obstacle(proof);

    json_set_string(row, "file", solution->name);
    json_set_string(row, "expected", describe_labels(problem, solution));
    for (size_t i = 0; i < COUNT_OF(results); i++)
        json_object_object_add(row, results[i], NULL);
    if (!note && problem->refusal)
        note = "the problem has failed already";
    if (!note && !solution->family)
        note = "it is not one source in a known language";
    if (!note && !solution->path)
        note = "it cannot be read as one source";
    json_set_string(row, "note", note ? note : judge_and_weigh(proof, solution, row));
    json_append(proof->rows, row);
}
