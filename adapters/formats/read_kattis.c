/* The Kattis and ICPC problem package: the legacy version, those since 2023-07, and DOMjudge's
 * additions. Its tests form a tree, in which each folder says how its parts' scores combine. A
 * folder that takes the lowest becomes one group, and one that adds them up a group for each part.
 */
#include <math.h>
#include <string.h>

#include "adapters/formats/readers.h"
#include "adapters/formats/solutions.h"
#include "protocol/base/text.h"

#define SECRET "data/secret"
#define SAMPLE "data/sample"
#define KNOWN_TYPES "pass-fail scoring multi-pass interactive submit-answer default custom score"
#define INI "domjudge-problem.ini"

struct kattis {
    struct foreign_problem *problem;
    const struct yaml_value *yaml;
    const char *type; /* the words of `type` and `validation` */
    bool is_legacy, is_scoring;
    bool has_scores;                  /* the validator may give a test's score */
    bool has_only_configured_groups;  /* a folder without settings of its own is no group */
    struct string_list group_folders; /* for each group after the examples */
};

/* A folder of tests, with what it inherits. */
struct test_folder {
    const char *name;
    const struct yaml_value *yaml; /* its own; may be NULL */
    const char **parts;            /* its folders and inputs, in the order of judging */
    size_t part_count, input_count;
    const char *flags, *grader_flags;
    bool goes_on; /* after a part that fails */
    double accept_score;
    int depth;
};

static bool is_input(const char *name)
{
    return text_equal(name_extension(name), ".in");
}

static int compare_parts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void list_parts(struct foreign_problem *problem, struct test_folder *folder)
{
    folder->parts = foreign_list(problem, folder->name);
    folder->part_count = folder->input_count = 0;
    for (const char **name = folder->parts; *name; name++) {
        if (name_has_extension(*name, ".files"))
            foreign_refuse(problem, "%s gives the solution files to read", *name);
        folder->input_count += is_input(*name);
        if (is_input(*name) ||
            (foreign_has_folder(problem, *name) && foreign_list(problem, *name)[0]))
            folder->parts[folder->part_count++] = *name;
    }
    qsort(folder->parts, folder->part_count, sizeof *folder->parts, compare_parts);
}

static const char *read_flags(struct foreign_problem *problem, const struct yaml_value *yaml,
                              const char *inherited)
{
    const char *old = foreign_yaml_words(problem, yaml, "output_validator_flags");
    const char *current = foreign_yaml_words(problem, yaml, "output_validator_args");

    if (yaml_member_is_set(yaml, "args"))
        foreign_refuse(problem, "its tests give the solution arguments (args)");
    return current ? current : old ? old : inherited;
}

static struct test_folder open_folder(struct kattis *kattis, const struct test_folder *parent,
                                      const char *name)
{
    struct foreign_problem *problem = kattis->problem;
    struct test_folder folder = *parent;
    const struct yaml_value *yaml =
        foreign_yaml(problem, foreign_join(problem, name, "test_group.yaml"));

    if (!yaml)
        yaml = foreign_yaml(problem, foreign_join(problem, name, "testdata.yaml"));
    folder.name = name;
    folder.yaml = yaml;
    folder.flags = read_flags(problem, yaml, parent->flags);
    folder.accept_score = foreign_number(
        problem, "accept_score", yaml_member_text(yaml, "accept_score"), parent->accept_score);
    if (yaml_member(yaml, "grader_flags"))
        folder.grader_flags = yaml_member_text(yaml, "grader_flags");
    if (yaml_member_text(yaml, "on_reject"))
        folder.goes_on = text_equal(yaml_member_text(yaml, "on_reject"), "continue");
    if (text_equal(yaml_member_text(yaml, "grading"), "custom"))
        foreign_refuse(problem, "%s is scored by a custom grader", name);
    if (foreign_number(problem, "reject_score", yaml_member_text(yaml, "reject_score"), 0) > 0)
        foreign_refuse(problem, "%s gives points for a failed test (reject_score)", name);
    if (yaml_member_is_set(yaml, "static_validation_score"))
        foreign_refuse(problem, "%s gives points for the source itself (static validation)", name);
    if (++folder.depth > FOREIGN_MAX_DEPTH)
        foreign_refuse(problem, "%s is more than %d folders deep", name, FOREIGN_MAX_DEPTH);
    list_parts(problem, &folder);
    return folder;
}

static struct foreign_comparison read_comparison(struct foreign_problem *problem, const char *flags)
{
    struct foreign_comparison comparison = {.ignores_case = true};
    char *rest, *words = foreign_printf(problem, "%s", flags);

    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        bool is_absolute = word_is_among(word, "float_tolerance float_absolute_tolerance");
        bool is_relative = word_is_among(word, "float_tolerance float_relative_tolerance");

        if (is_absolute || is_relative) {
            double tolerance = foreign_number(problem, word, strtok_r(NULL, " ", &rest), 0);

            comparison.has_tolerance = true;
            comparison.absolute = is_absolute ? tolerance : comparison.absolute;
            comparison.relative = is_relative ? tolerance : comparison.relative;
        } else if (text_equal(word, "case_sensitive")) {
            comparison.ignores_case = false;
        } else if (text_equal(word, "space_change_sensitive")) {
            comparison.spacing = SPACING_EXACT;
        } else {
            foreign_refuse(problem, "the default validator has no flag \"%s\"", word);
        }
    }
    return comparison;
}

static void add_test(struct kattis *kattis, const struct test_folder *folder, const char *input,
                     struct foreign_group *group, double worth)
{
    struct foreign_problem *problem = kattis->problem;
    const char *stem = foreign_printf(problem, "%.*s", (int)(name_extension(input) - input), input);
    const char *answer = foreign_printf(problem, "%s.ans", stem);
    const char *shared = yaml_member_text(kattis->yaml, "validator_flags");
    const char *own = read_flags(
        problem, foreign_yaml(problem, foreign_printf(problem, "%s.yaml", stem)), folder->flags);
    struct foreign_test test = {
        .name = stem,
        .input = foreign_need(problem, input),
        .answer = (problem->interactor.source ? foreign_find : foreign_need)(problem, answer),
        .flags = foreign_printf(problem, "%s%s%s", shared ? shared : "", shared && own ? " " : "",
                                own ? own : ""),
        .worth = kattis->has_scores ? worth : 0,
    };

    if (!problem->checker.source && !problem->interactor.source)
        test.comparison = read_comparison(problem, test.flags);
    foreign_add_test(problem, group, test);
}

static void add_all_tests(struct kattis *kattis, const struct test_folder *folder,
                          struct foreign_group *group, double worth)
{
    for (size_t i = 0; i < folder->part_count; i++) {
        if (is_input(folder->parts[i])) {
            add_test(kattis, folder, folder->parts[i], group, worth);
        } else {
            struct test_folder part = open_folder(kattis, folder, folder->parts[i]);

            add_all_tests(kattis, &part, group, worth);
        }
    }
}

static struct foreign_group *add_group(struct kattis *kattis, const struct test_folder *folder,
                                       double points)
{
    string_list_printf(&kattis->group_folders, "%s/", folder->name + strlen("data/"));
    return foreign_add_group(kattis->problem, points);
}

/* Makes the groups from `first` on depend on those from `required` up to `first`. */
static void require_groups(struct foreign_problem *problem, size_t first, size_t required,
                           size_t end)
{
    for (size_t i = first; i < problem->group_count; i++)
        for (size_t k = required; k < end && !problem->refusal; k++)
            foreign_require(problem, problem->groups[i], problem->groups[k]);
}

/* The most that one of a legacy folder's own tests can score. */
static double legacy_test_worth(struct kattis *kattis, const struct test_folder *folder)
{
    const char *range = yaml_member_text(folder->yaml, "range");
    const char *space = range ? strrchr(range, ' ') : NULL;
    double most = space ? strtod(space, NULL) : INFINITY;

    if (!kattis->has_scores)
        return folder->accept_score;
    if (isfinite(most) && most >= 0)
        return word_is_among("min", folder->grader_flags) ||
                       word_is_among("avg", folder->grader_flags)
                   ? most
                   : most / (double)folder->part_count;
    if (!yaml_member(folder->yaml, "accept_score"))
        foreign_refuse(kattis->problem, "%s has no highest score; give it a range", folder->name);
    return folder->accept_score;
}

/* The most that a legacy folder can score, if that is the lowest of its tests' scores. */
static double legacy_lowest_worth(struct kattis *kattis, const struct test_folder *folder)
{
    double lowest = folder->input_count ? legacy_test_worth(kattis, folder) : INFINITY;

    if (folder->part_count > 1 && !word_is_among("min", folder->grader_flags))
        foreign_refuse(kattis->problem, "%s adds scores up inside a group that takes the lowest",
                       folder->name);
    for (size_t i = 0; i < folder->part_count; i++) {
        if (!is_input(folder->parts[i])) {
            struct test_folder part = open_folder(kattis, folder, folder->parts[i]);

            lowest = fmin(lowest, legacy_lowest_worth(kattis, &part));
        }
    }
    return lowest;
}

static void add_lowest_group(struct kattis *kattis, const struct test_folder *folder, double points,
                             double worth)
{
    struct foreign_group *group = add_group(kattis, folder, points);

    add_all_tests(kattis, folder, group, worth);
    if (kattis->has_scores && worth > 0)
        foreign_note_lowest_score(kattis->problem, group);
}

static void add_legacy_groups(struct kattis *kattis, const struct test_folder *folder,
                              double weight)
{
    struct foreign_problem *problem = kattis->problem;
    const char *flags = folder->grader_flags;
    size_t previous = problem->group_count;

    if (!folder->part_count)
        return;
    if (word_is_among("max", flags))
        foreign_refuse(problem, "%s takes the highest of its parts' scores", folder->name);
    if (word_is_among("min", flags)) {
        double worth = legacy_lowest_worth(kattis, folder);

        add_lowest_group(kattis, folder, weight * worth, worth);
        return;
    }
    double worth = folder->input_count ? legacy_test_worth(kattis, folder) : 0;

    weight /= word_is_among("avg", flags) ? (double)folder->part_count : 1;
    /* Here one failed test rejects the submission, which then has no score. */
    if (text_equal(folder->name, SECRET) && folder->input_count == folder->part_count &&
        !folder->goes_on && !word_is_among("accept_if_any_accepted", flags) &&
        !word_is_among("always_accept", flags)) {
        add_all_tests(kattis, folder,
                      add_group(kattis, folder, weight * worth * (double)folder->part_count),
                      worth);
        return;
    }
    for (size_t i = 0; i < folder->part_count; i++) {
        size_t first = problem->group_count;

        if (is_input(folder->parts[i])) {
            add_test(kattis, folder, folder->parts[i], add_group(kattis, folder, weight * worth),
                     worth);
        } else {
            struct test_folder part = open_folder(kattis, folder, folder->parts[i]);

            add_legacy_groups(kattis, &part, weight);
        }
        if (!folder->goes_on)
            require_groups(problem, first, previous, first);
        previous = first < problem->group_count ? first : previous;
    }
}

/* The drafts have these keys under `scoring`, and by other names. */
static const char *scoring_text(struct kattis *kattis, const struct test_folder *folder,
                                const char *key, const char *draft_key)
{
    const char *text = foreign_yaml_words(kattis->problem, folder->yaml, key);

    return text ? text
                : foreign_yaml_words(kattis->problem, yaml_member(folder->yaml, "scoring"),
                                     draft_key);
}

static double stated_score(struct kattis *kattis, const struct test_folder *folder,
                           double otherwise)
{
    const char *text = scoring_text(kattis, folder, "max_score", "score");

    if (text_equal(text, "unbounded"))
        foreign_refuse(kattis->problem, "%s has no highest score", folder->name);
    return foreign_number(kattis->problem, "max_score", text, otherwise);
}

static void require_named(struct kattis *kattis, size_t first, const char *names)
{
    struct foreign_problem *problem = kattis->problem;
    char *rest, *words = foreign_printf(problem, "%s", names ? names : "");

    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        const char *prefix = foreign_printf(problem, "%s/", word);
        bool found = text_equal(word, "sample");

        require_groups(problem, first, 0, found);
        for (size_t i = 1; i < first; i++) {
            if (strncmp(kattis->group_folders.items[i - 1], prefix, strlen(prefix)) == 0) {
                require_groups(problem, first, i, i + 1);
                found = true;
            }
        }
        if (!found)
            foreign_refuse(problem, "require_pass names %s, which is no earlier group", word);
    }
}

static void add_current_groups(struct kattis *kattis, const struct test_folder *folder,
                               double points);

/* Parts that state no score share what the others leave. */
static void add_summed_groups(struct kattis *kattis, const struct test_folder *folder,
                              double points)
{
    struct foreign_problem *problem = kattis->problem;
    struct test_folder *parts = xcalloc(folder->part_count + 1, sizeof *parts);
    struct foreign_group loose = {0}; /* the tests that are in no group of their own */
    double sharers = 0;

    for (size_t i = 0; i < folder->part_count; i++) {
        if (is_input(folder->parts[i])) {
            add_test(kattis, folder, folder->parts[i], &loose, 0);
            continue;
        }
        struct test_folder part = open_folder(kattis, folder, folder->parts[i]);

        if (kattis->has_only_configured_groups && !part.yaml) {
            add_all_tests(kattis, &part, &loose, 0);
        } else {
            parts[i] = part;
            points -= stated_score(kattis, &part, 0);
            sharers += stated_score(kattis, &part, -1) < 0;
        }
    }
    double share = fmax(points, 0) / fmax(sharers + (double)loose.count, 1);

    problem->test_count -= loose.count;
    for (size_t i = 0; i < loose.count; i++) {
        loose.tests[i].worth = kattis->has_scores ? share : 0;
        foreign_add_test(problem, add_group(kattis, folder, share), loose.tests[i]);
    }
    for (size_t i = 0; i < folder->part_count; i++)
        if (parts[i].name)
            add_current_groups(kattis, &parts[i], stated_score(kattis, &parts[i], share));
    free(loose.tests);
    free(parts);
}

static void add_current_groups(struct kattis *kattis, const struct test_folder *folder,
                               double points)
{
    const char *aggregation = scoring_text(kattis, folder, "score_aggregation", "aggregation");
    size_t first = kattis->problem->group_count;

    if (aggregation && !word_is_among(aggregation, "sum min pass-fail"))
        foreign_refuse(kattis->problem, "%s combines scores by \"%s\"", folder->name, aggregation);
    else if (aggregation ? text_equal(aggregation, "sum") : text_equal(folder->name, SECRET))
        add_summed_groups(kattis, folder, points);
    else
        add_lowest_group(kattis, folder, points, text_equal(aggregation, "min") ? points : 0);
    require_named(kattis, first, scoring_text(kattis, folder, "require_pass", "require_pass"));
}

static void read_tests(struct kattis *kattis)
{
    struct foreign_problem *problem = kattis->problem;
    struct test_folder root = open_folder(kattis, &(struct test_folder){.accept_score = 1}, "data");
    struct test_folder sample = open_folder(kattis, &root, SAMPLE);
    struct test_folder secret = open_folder(kattis, &root, SECRET);
    bool needs_examples = !kattis->is_scoring || (kattis->is_legacy && !root.goes_on);

    if (!secret.part_count)
        foreign_refuse(problem, SECRET " has no tests; if a generator makes them, run it first");
    add_all_tests(kattis, &sample, problem->examples, 0);
    if (!kattis->is_scoring) {
        add_all_tests(kattis, &secret, add_group(kattis, &secret, 100), 0);
    } else if (!kattis->is_legacy) {
        add_current_groups(kattis, &secret, stated_score(kattis, &secret, 100));
    } else {
        if (!word_is_among("ignore_sample", root.grader_flags) && sample.accept_score > 0 &&
            !word_is_among("ignore_sample", secret.grader_flags))
            add_legacy_groups(kattis, &sample, 1);
        add_legacy_groups(kattis, &secret, 1);
    }
    /* Examples in a group would raise the mean of the validator's scores. */
    if (needs_examples && kattis->has_scores && problem->examples->count)
        foreign_differs(problem, "a failed example rejects a solution, which now keeps its points");
    require_groups(problem, 1, 0, needs_examples && !kattis->has_scores);
}

static void read_validator(struct kattis *kattis)
{
    struct foreign_problem *problem = kattis->problem;
    bool is_current = foreign_has_folder(problem, "output_validator");
    const char *folder = is_current ? "output_validator" : "output_validators";
    const char **entries = foreign_list(problem, folder);
    bool is_interactive = word_is_among("interactive", kattis->type);

    if (!is_interactive && !word_is_among("custom", kattis->type) &&
        (kattis->is_legacy ? !is_current : !entries[0])) {
        if (entries[0])
            foreign_differs(problem, "%s is not used, since `validation` is not custom", folder);
        return;
    }
    const char *program = entries[0] && !entries[1] ? entries[0] : folder;
    const char *source = source_find_only(problem, program);

    if (!source || foreign_find(problem, foreign_join(problem, program, "run")))
        foreign_refuse(problem,
                       "%s must hold one validator, of one source and its headers, "
                       "without a script to run it",
                       folder);
    if (yaml_member_is_set(kattis->yaml, "constants") && source &&
        strstr(foreign_text(problem, foreign_find(problem, source)), "{{"))
        foreign_refuse(problem, "%s uses constants of problem.yaml; write their values in", source);
    kattis->has_scores =
        kattis->is_scoring && (!kattis->is_legacy || word_is_among("score", kattis->type));
    struct convention *convention = foreign_keep(problem, xcalloc(1, sizeof *convention), free);

    *convention = (struct convention){"{input} {answer} {feedback}",
                                      is_interactive ? "{solution}" : "{output}", 42, "43",
                                      kattis->has_scores && kattis->is_legacy ? "score" : "kattis"};
    *(is_interactive ? &problem->interactor : &problem->checker) =
        (struct foreign_program){.source = source, .convention = convention};
}

/* The value of a line `key = value`, less its quotes. */
static const char *ini_value(struct foreign_problem *problem, const char *text, const char *key)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += strspn(line, " \t\r\n");
        if (strcspn(line, " \t=") != strlen(key) || strncmp(line, key, strlen(key)) != 0)
            continue;
        const char *value = line + strlen(key) + strspn(line + strlen(key), " \t=");
        size_t length = strcspn(value, "\r\n");

        while (length && strchr(" \t", value[length - 1]))
            length--;
        bool is_quoted = length > 1 && strchr("\"'", value[0]) && value[length - 1] == value[0];

        length -= is_quoted ? 2 : 0;
        return length ? foreign_printf(problem, "%.*s", (int)length, value + is_quoted) : NULL;
    }
    return NULL;
}

static void read_limits(struct kattis *kattis, const char *ini)
{
    struct foreign_problem *problem = kattis->problem;
    const struct yaml_value *limits = yaml_member(kattis->yaml, "limits");
    const char *time = yaml_member_text(limits, "time_limit");
    const char *factor =
        kattis->is_legacy
            ? yaml_member_text(limits, "time_multiplier")
            : yaml_member_text(yaml_member(limits, "time_multipliers"), "ac_to_time_limit");

    if (!time)
        time = ini_value(problem, ini, "timelimit");
    if (!time)
        time = foreign_text(problem, foreign_find(problem, ".timelimit"));
    problem->limits = (struct package_limits){
        foreign_amount(problem, "the time limit", time, SECOND_MS),
        foreign_amount(problem, "limits.memory", yaml_member_text(limits, "memory"), MIB)};
    int64_t step_ms = foreign_amount(problem, "time_resolution",
                                     yaml_member_text(limits, "time_resolution"), SECOND_MS);

    problem->time_rule = (struct time_rule){
        foreign_number(problem, "the time multiplier", factor, kattis->is_legacy ? 5 : 2),
        step_ms ? step_ms : SECOND_MS};
    if (yaml_member(limits, "output"))
        foreign_differs(problem, "its output limit is now AlgoJudge's, 64 MiB");
}

static void read_name_and_statement(struct kattis *kattis, const char *ini)
{
    static const char *const folders[] = {"statement", "problem_statement"};
    static const char mark[] = "\\problemname{";
    struct foreign_problem *problem = kattis->problem;
    const struct yaml_value *names = yaml_member(kattis->yaml, "name");

    problem->name = yaml_member(names, "en") ? yaml_member_text(names, "en")
                    : names && names->count  ? names->children[0].text
                                             : yaml_member_text(kattis->yaml, "name");
    if (!problem->name)
        problem->name = ini_value(problem, ini, "name");
    foreign_find_statement(problem, "", "problem");
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        foreign_find_statement(problem, folders[i], "problem");
        for (const char **name = foreign_list(problem, folders[i]); *name; name++) {
            const char *title =
                !problem->name && name_has_extension(*name, ".tex")
                    ? strstr(foreign_text(problem, foreign_find(problem, *name)), mark)
                    : NULL;

            if (title)
                problem->name =
                    foreign_printf(problem, "%.*s", (int)strcspn(title + strlen(mark), "}\n"),
                                   title + strlen(mark));
        }
    }
}

static void read_languages(struct kattis *kattis)
{
    struct foreign_problem *problem = kattis->problem;
    const char *list = foreign_yaml_words(problem, kattis->yaml, "languages");
    char *rest,
        *words = foreign_printf(problem, "%s", list && strcmp(list, "all") != 0 ? list : "");

    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        const char *family = source_family_called(word);

        if (family && !string_list_has(&problem->languages, family))
            string_list_add(&problem->languages, family);
    }
    if (words[0] && !problem->languages.count)
        foreign_refuse(problem, "it allows only languages that AlgoJudge lacks: %s", list);
}

static void refuse_other_kinds(struct kattis *kattis, const char *ini)
{
    struct foreign_problem *problem = kattis->problem;
    const struct yaml_value *grading =
        yaml_member(kattis->yaml, yaml_member(kattis->yaml, "scoring") ? "scoring" : "grading");
    char *rest, *words = foreign_printf(problem, "%s", kattis->type);

    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        if (!word_is_among(word, KNOWN_TYPES))
            foreign_refuse(problem, "\"%s\" is no known `type` or `validation`", word);
    if (word_is_among("multi-pass", kattis->type))
        foreign_refuse(problem, "it runs a solution in several passes (multi-pass)");
    if (word_is_among("submit-answer", kattis->type))
        foreign_refuse(problem, "its submissions are answers, and not programs (submit-answer)");
    if (foreign_list(problem, "include")[0])
        foreign_refuse(problem, "include/ has a grader or other code to link into each solution");
    if (foreign_has_folder(problem, "static_validator"))
        foreign_refuse(problem, "it judges the source itself (static_validator)");
    if (yaml_member_is_set(kattis->yaml, "allow_file_writing"))
        foreign_refuse(problem, "its solutions write files (allow_file_writing)");
    if (text_equal(yaml_member_text(grading, "objective"), "min"))
        foreign_refuse(problem, "a lower score is better in it (objective: min)");
    if ((ini_value(problem, ini, "special_run") || ini_value(problem, ini, "special_compare")) &&
        !problem->checker.source && !problem->interactor.source)
        foreign_refuse(problem, INI " names a run or compare script that is not in the package");
}

static void read_problem(struct foreign_problem *problem)
{
    const struct yaml_value *yaml = foreign_yaml(problem, "problem.yaml");
    const char *version = yaml_member_text(yaml, "problem_format_version");
    const char *type = foreign_yaml_words(problem, yaml, "type");
    const char *validation = yaml_member_text(yaml, "validation");
    const char *ini = foreign_text(problem, foreign_find(problem, INI));
    struct kattis kattis = {
        .problem = problem,
        .yaml = yaml,
        .type = foreign_printf(problem, "%s %s", type ? type : "", validation ? validation : ""),
        .is_legacy = !version || word_is_among(version, "legacy legacy-icpc icpc-legacy"),
        .is_scoring = word_is_among("scoring", type),
        .has_only_configured_groups = version && !strstr(version, "draft"),
    };

    read_validator(&kattis);
    refuse_other_kinds(&kattis, ini);
    read_name_and_statement(&kattis, ini);
    read_limits(&kattis, ini);
    read_languages(&kattis);
    read_tests(&kattis);
    solutions_add_submissions(problem);
    string_list_clear(&kattis.group_folders);
}

static bool recognises(struct foreign_problem *problem)
{
    return foreign_find(problem, "problem.yaml") || foreign_find(problem, INI) ||
           foreign_has_folder(problem, SECRET);
}

const struct problem_format kattis_format = {"kattis", recognises, .read = read_problem};
