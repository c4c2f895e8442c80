/* The Sinol package of SIO2 and sinol-make: in/abc1a.in, out/abc1a.out, prog/ and config.yml. */
#include <ctype.h>
#include <string.h>

#include "adapters/formats/readers.h"
#include "adapters/formats/solutions.h"
#include "protocol/base/text.h"

#define DIGITS "0123456789"
#define MAX_GROUP 9999

static const struct convention checker = {"{input} {output} {answer}", "", 0, "1 2", "sinol"};

/* It ends as if by SIGPIPE when the solution has left early. */
static const struct convention interactor = {"1 20 21", "{input}", 0, "1 2 141", "sinol"};

struct sinol {
    struct foreign_problem *problem;
    const struct yaml_value *yaml;
    const char *task;          /* what the names of its files start with */
    struct string_list labels; /* for each of the problem's groups, Sinol's number of it */
};

/* The source in prog/ that is called after the task and this role. */
static const char *find_program(const struct sinol *sinol, const char *role)
{
    const char *stem = foreign_printf(sinol->problem, "prog/%s%s", sinol->task, role);

    for (const char **name = foreign_list(sinol->problem, "prog"); *name; name++)
        if (name_extension(*name) == *name + strlen(stem) &&
            strncmp(*name, stem, strlen(stem)) == 0 &&
            (source_family(*name, "") || name_has_extension(*name, ".sh")))
            return *name;
    return NULL;
}

static const char *find_task(const struct sinol *sinol)
{
    if (yaml_member_text(sinol->yaml, "sinol_task_id"))
        return yaml_member_text(sinol->yaml, "sinol_task_id");
    for (const char **name = foreign_list(sinol->problem, "in"); *name; name++)
        if (name_has_extension(*name, ".in"))
            return foreign_printf(sinol->problem, "%.*s", (int)strcspn(name_base(*name), DIGITS),
                                  name_base(*name));
    return sinol->problem->id;
}

static struct foreign_group *find_group(const struct sinol *sinol, const char *label)
{
    for (size_t i = 0; i < sinol->labels.count; i++)
        if (text_equal(sinol->labels.items[i], label))
            return sinol->problem->groups[i];
    return NULL;
}

static int64_t test_limit(const struct sinol *sinol, const char *key, const char *test,
                          const char *label, int64_t unit)
{
    const struct yaml_value *limits = yaml_member(sinol->yaml, key);

    return foreign_amount(sinol->problem, key,
                          yaml_member_text(limits, yaml_member(limits, test) ? test : label), unit);
}

static void add_test(struct sinol *sinol, const char *name)
{
    struct foreign_problem *problem = sinol->problem;
    const char *base = name_base(name);
    const char *stem = foreign_printf(problem, "%.*s", (int)(name_extension(base) - base), base);
    const char *id =
        strncmp(stem, sinol->task, strlen(sinol->task)) == 0 ? stem + strlen(sinol->task) : "";
    long number = strstr(id, "ocen") ? 0 : strtol(id, NULL, 10);
    const char *label = foreign_printf(problem, "%ld", number);
    const char *answer = foreign_printf(problem, "out/%s.out", stem);
    struct foreign_test test = {.name = stem,
                                .input = foreign_need(problem, name),
                                .answer = foreign_find(problem, answer)};
    struct package_limits limits = {test_limit(sinol, "time_limits", id, label, 1),
                                    test_limit(sinol, "memory_limits", id, label, KIB)};
    struct foreign_group *group = find_group(sinol, label);

    if (!isdigit((unsigned char)id[0]) || number > MAX_GROUP)
        foreign_refuse(problem, "%s is not named as a test, such as %s1a.in", name, sinol->task);
    if (!test.answer && !problem->interactor.source)
        foreign_refuse(problem,
                       "%s is missing, and only the model solution makes it; run "
                       "sinol-make gen first",
                       answer);
    if (!group) {
        string_list_add(&sinol->labels, label);
        group = foreign_add_group(problem, 0);
    }
    if (group->count && (group->limits.time_ms != limits.time_ms ||
                         group->limits.memory_bytes != limits.memory_bytes))
        foreign_refuse(problem, "the tests of group %s have different limits", label);
    group->limits = limits;
    foreign_add_test(problem, group, test);
}

static void read_points(struct sinol *sinol)
{
    struct foreign_problem *problem = sinol->problem;
    const struct yaml_value *scores = yaml_member(sinol->yaml, "scores");
    const char *total = yaml_member_text(sinol->yaml, "sinol_total_score");

    if (!scores || scores->kind != YAML_KIND_MAP) {
        foreign_share_points(problem,
                             total ? foreign_amount(problem, "sinol_total_score", total, 1) : 100);
        return;
    }
    for (size_t i = 0; i < scores->count; i++)
        if (!find_group(sinol, scores->children[i].key))
            foreign_refuse(problem,
                           "group %s has no tests in in/; if a generator makes them, run "
                           "sinol-make gen first",
                           scores->children[i].key);
    for (size_t i = 1; i < problem->group_count; i++) {
        const char *points = yaml_member_text(scores, sinol->labels.items[i]);

        if (!points)
            foreign_refuse(problem, "`scores` has no points for group %s", sinol->labels.items[i]);
        problem->groups[i]->points = foreign_number(problem, "scores", points, 0);
    }
}

/* They are not transitive, so a group takes only the tests that another had of its own. */
static void read_dependencies(struct sinol *sinol)
{
    struct foreign_problem *problem = sinol->problem;
    const struct yaml_value *all = yaml_member(sinol->yaml, "subtask_dependencies");
    size_t *own_counts = xcalloc(problem->group_count, sizeof *own_counts);

    for (size_t i = 0; i < problem->group_count; i++)
        own_counts[i] = problem->groups[i]->count;
    for (size_t i = 1; all && i < problem->group_count; i++) {
        const char *labels = foreign_yaml_words(problem, all, sinol->labels.items[i]);

        for (size_t k = 1; labels && k < problem->group_count; k++) {
            struct foreign_group own = *problem->groups[k];
            const struct package_limits *limits = &problem->groups[i]->limits;

            own.count = own_counts[k];
            if (k == i || !word_is_among(sinol->labels.items[k], labels))
                continue;
            if (own.limits.time_ms != limits->time_ms ||
                own.limits.memory_bytes != limits->memory_bytes)
                foreign_refuse(problem, "group %s depends on a group with other limits",
                               sinol->labels.items[i]);
            foreign_require(problem, problem->groups[i], &own);
        }
    }
    free(own_counts);
}

/* In an ICPC contest there is one point, for passing every test. */
static void join_groups(struct foreign_problem *problem)
{
    for (size_t i = 0; i < problem->group_count; i++) {
        if (problem->groups[i]->limits.time_ms || problem->groups[i]->limits.memory_bytes)
            foreign_refuse(problem,
                           "it is all or nothing, and its groups have limits of their own");
        if (i != 1)
            foreign_require(problem, problem->groups[1], problem->groups[i]);
        problem->test_count -= i > 1 ? problem->groups[i]->count : 0;
    }
    problem->group_count = 2;
    problem->groups[1]->points = 1;
}

static void read_tests(struct sinol *sinol)
{
    struct foreign_problem *problem = sinol->problem;
    const char *contest = yaml_member_text(sinol->yaml, "sinol_contest_type");
    const char *generator = find_program(sinol, "ingen");

    string_list_add(&sinol->labels, "0");
    for (const char **name = foreign_list(problem, "in"); *name; name++)
        if (name_has_extension(*name, ".in"))
            add_test(sinol, *name);
    if (problem->group_count == 1) {
        foreign_refuse(problem, "in/ has no tests to score; if a generator makes them, run "
                                "sinol-make gen first");
        return;
    }
    if (generator)
        foreign_differs(problem, "%s was not run: the tests are those in in/", generator);
    read_points(sinol);
    read_dependencies(sinol);
    if (word_is_among(contest, "icpc"))
        join_groups(problem);
    if (word_is_among(contest, "oi"))
        foreign_differs(problem, "a test's points no longer fall once half of its time is used");
    for (size_t i = 1; i < problem->group_count; i++)
        if (problem->checker.source || problem->interactor.source)
            foreign_note_lowest_score(problem, problem->groups[i]);
}

static struct package_limits read_limits(struct foreign_problem *problem,
                                         const struct yaml_value *yaml)
{
    return (struct package_limits){
        foreign_amount(problem, "time_limit", yaml_member_text(yaml, "time_limit"), 1),
        foreign_amount(problem, "memory_limit", yaml_member_text(yaml, "memory_limit"), KIB)};
}

/* In Sinol a language's limit overrides a group's, and in AlgoJudge it is the other way round. */
static void read_overrides(struct sinol *sinol)
{
    static const char *const languages[] = {"c", "cpp", "py", "java"};
    struct foreign_problem *problem = sinol->problem;

    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        const struct yaml_value *own =
            yaml_member(yaml_member(sinol->yaml, "override_limits"), languages[i]);
        struct package_limits limits = read_limits(problem, own);

        if (yaml_member_is_set(own, "time_limits") || yaml_member_is_set(own, "memory_limits") ||
            (limits.time_ms && yaml_member_is_set(sinol->yaml, "time_limits")) ||
            (limits.memory_bytes && yaml_member_is_set(sinol->yaml, "memory_limits")))
            foreign_refuse(problem, "a limit depends on both the language and the group");
        if (limits.time_ms || limits.memory_bytes)
            problem->overrides[problem->override_count++] = (struct package_override){
                foreign_printf(problem, "%s", source_family_called(languages[i])), limits};
    }
}

static void read_solutions(const struct sinol *sinol)
{
    struct foreign_problem *problem = sinol->problem;
    const struct yaml_value *expected = yaml_member(sinol->yaml, "sinol_expected_scores");
    const char *model = find_program(sinol, "");

    if (model)
        solution_add_file(problem, model, LABEL_ACCEPTED);
    for (const char **name = foreign_list(problem, "prog"); *name; name++) {
        const char *points = yaml_member_text(yaml_member(expected, name_base(*name)), "points");

        if (points && !text_equal(*name, model)) {
            struct foreign_solution *solution = solution_add_file(problem, *name, LABEL_SCORE);

            solution->least_score = solution->most_score =
                foreign_number(problem, "sinol_expected_scores", points, 0);
        }
    }
}

static void read_problem(struct foreign_problem *problem)
{
    struct sinol sinol = {.problem = problem, .yaml = foreign_yaml(problem, "config.yml")};

    sinol.task = find_task(&sinol);
    problem->name = yaml_member_text(sinol.yaml, "title");
    problem->limits = read_limits(problem, sinol.yaml);
    problem->interactor =
        (struct foreign_program){find_program(&sinol, "soc"), .convention = &interactor};
    if (!problem->interactor.source)
        problem->checker =
            (struct foreign_program){find_program(&sinol, "chk"), .convention = &checker};
    if (yaml_member_is_set(sinol.yaml, "extra_compilation_files") ||
        yaml_member_is_set(sinol.yaml, "extra_compilation_args") ||
        yaml_member_is_set(sinol.yaml, "extra_execution_files"))
        foreign_refuse(problem, "it has a library to link into each solution");
    if (foreign_number(problem, "num_processes", yaml_member_text(sinol.yaml, "num_processes"), 1) >
        1)
        foreign_refuse(problem, "it runs several copies of a solution (num_processes)");
    foreign_find_statement(problem, "doc", foreign_printf(problem, "%szad", sinol.task));
    read_overrides(&sinol);
    read_tests(&sinol);
    read_solutions(&sinol);
    string_list_clear(&sinol.labels);
}

static bool recognises(struct foreign_problem *problem)
{
    int signs = foreign_has_folder(problem, "in") + foreign_has_folder(problem, "prog") +
                (foreign_find(problem, "config.yml") != NULL);

    return signs >= 2;
}

const struct problem_format sinol_format = {"sinol", recognises, .read = read_problem};
