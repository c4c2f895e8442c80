/* A DMOJ problem: init.yml, and tests beside it or in the archive that it names. A case inherits
 * each key from its batch, and a batch from the top of the file. */
#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "adapters/formats/read_dmoj_programs.h"
#include "adapters/formats/readers.h"
#include "adapters/formats/solutions.h"
#include "adapters/formats/unpack.h"
#include "protocol/base/text.h"

#define DIGITS "0123456789"

struct dmoj_reader {
    struct foreign_problem *problem;
    const struct yaml_value *top;
    struct foreign_problem *archive; /* the unpacked archive; may be NULL */
    bool has_python_checker;
    size_t cases, batches; /* so far */
};

/* A case or a batch, and what it inherits from. */
struct dmoj_scope {
    const struct yaml_value *yaml;
    const struct dmoj_scope *parent;
};

static const struct yaml_value *holder_of(const struct dmoj_scope *scope, const char *key)
{
    while (scope && !yaml_member(scope->yaml, key))
        scope = scope->parent;
    return scope ? scope->yaml : NULL;
}

static const char *inherited_text(const struct dmoj_scope *scope, const char *key)
{
    return yaml_member_text(holder_of(scope, key), key);
}

static void refuse_other_kinds(struct foreign_problem *problem, const struct yaml_value *yaml)
{
    static const char *const kinds[][2] = {
        {"generator", "only a generator makes its tests"},
        {"custom_judge", "a custom grader in Python judges it"},
        {"signature_grader", "it has a grader to link into each solution"},
        {"communication", "it runs several processes of a solution"},
        {"output_only", "its submissions are answers, and not programs"},
        {"file_io", "its solutions use files, and not standard input and output"},
    };

    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (yaml_member_is_set(yaml, kinds[i][0]))
            foreign_refuse(problem, "%s (%s)", kinds[i][1], kinds[i][0]);
    for (size_t i = 0; yaml && yaml->kind == YAML_KIND_MAP && i < yaml->count; i++)
        if (strchr(yaml->children[i].key, '+'))
            foreign_refuse(problem, "the key %s is computed by Python code", yaml->children[i].key);
}

static struct foreign_comparison read_comparison(const struct dmoj_reader *reader,
                                                 const struct dmoj_scope *scope)
{
    struct foreign_problem *problem = reader->problem;
    const struct yaml_value *holder = holder_of(scope, "checker");
    const struct yaml_value *arguments = yaml_member(yaml_member(holder, "checker"), "args");
    const char *name = dmoj_checker_name(holder), *mode = yaml_member_text(arguments, "error_mode");
    struct foreign_comparison comparison = {.spacing = SPACING_LINES};

    if (holder && holder != reader->top &&
        (problem->checker.source || !dmoj_checker_only_compares(name)))
        foreign_refuse(problem, "its tests have different checkers");
    if (word_is_among(name, "floats floatsabs floatsrel")) {
        double tolerance = pow(
            10, -foreign_number(problem, "precision", yaml_member_text(arguments, "precision"), 6));

        comparison.has_tolerance = true;
        if (!text_equal(name, "floatsrel") && !text_equal(mode, "relative"))
            comparison.absolute = tolerance;
        if (!text_equal(name, "floatsabs") && !text_equal(mode, "absolute"))
            comparison.relative = tolerance;
    } else if (text_equal(name, "identical")) {
        comparison.spacing = SPACING_EXACT;
    } else if (text_equal(name, "rstripped")) {
        comparison.spacing = SPACING_TRIMMED;
    }
    return comparison;
}

static const char *find_data(const struct dmoj_reader *reader, const char *name)
{
    const char *path = name && reader->archive && !foreign_find(reader->problem, name)
                           ? foreign_find(reader->archive, name)
                           : NULL;

    return path || !name ? path : foreign_need(reader->problem, name);
}

static void add_case(struct dmoj_reader *reader, const struct dmoj_scope *scope,
                     struct foreign_group *group, bool is_batched, const char *input,
                     const char *answer)
{
    struct foreign_problem *problem = reader->problem;

    refuse_other_kinds(problem, scope->yaml);
    reader->batches += is_batched && !group->count;
    if (is_batched && text_equal(dmoj_checker_name(reader->top), "linecount"))
        foreign_refuse(problem,
                       "its checker, linecount, gives points for a failed case of a batch");
    const char *flags = reader->has_python_checker
                            ? dmoj_case_flags(problem, group->points, reader->cases++,
                                              is_batched ? reader->batches : 0)
                            : NULL;

    problem->is_binary |= yaml_member_is_set(holder_of(scope, "binary_data"), "binary_data");
    foreign_add_test(problem, group,
                     (struct foreign_test){.name = input    ? input
                                                   : answer ? answer
                                                            : "without files",
                                           .input = find_data(reader, input),
                                           .answer = find_data(reader, answer),
                                           .comparison = read_comparison(reader, scope),
                                           .flags = flags,
                                           .worth = group->points});
}

static void add_listed_case(struct dmoj_reader *reader, const struct dmoj_scope *scope,
                            struct foreign_group *group)
{
    add_case(reader, scope, group, scope->parent->parent != NULL, inherited_text(scope, "in"),
             inherited_text(scope, "out"));
}

static void add_listed(struct dmoj_reader *reader, const struct dmoj_scope *top,
                       const struct yaml_value *list)
{
    struct foreign_problem *problem = reader->problem;
    size_t *batches = xcalloc(list->count + 1, sizeof *batches), batch_count = 0;

    for (size_t i = 0; i < list->count && !problem->refusal; i++) {
        const struct dmoj_scope scope = {&list->children[i], top};
        const struct yaml_value *cases = yaml_member(scope.yaml, "batched");
        const char *required = foreign_yaml_words(problem, scope.yaml, "dependencies");
        struct foreign_group *group = foreign_add_group(
            problem, foreign_number(problem, "points", inherited_text(&scope, "points"), 1));

        if (!cases) {
            add_listed_case(reader, &scope, group);
            continue;
        }
        refuse_other_kinds(problem, scope.yaml);
        for (size_t k = 0; k < cases->count; k++)
            add_listed_case(reader, &(struct dmoj_scope){&cases->children[k], &scope}, group);
        for (size_t k = 0; required && k < batch_count; k++) {
            char number[24];

            snprintf(number, sizeof number, "%zu", k + 1);
            if (word_is_among(number, required))
                foreign_require(problem, group, problem->groups[batches[k]]);
        }
        batches[batch_count++] = problem->group_count - 1;
    }
    free(batches);
}

/* Without a list, the archive's names say what the cases are. */

/* A file's batch, which may be NULL, and its case. Each is a number or a word. */
struct dmoj_place {
    const char *batch, *number;
    const char *name;
    bool is_answer;
};

/* The last number in a name is the case's, and one before it, unless part of a word, the batch's.
 */
static void read_usual_place(struct foreign_problem *problem, struct dmoj_place *place)
{
    const char *name = place->name, *role = place->is_answer ? ".out" : ".in";
    bool starts_word = false;

    if (!strcasestr(name, role) && strncasecmp(name, role + 1, strlen(role + 1)) != 0)
        return;
    for (const char *at = name; *(at += strcspn(at, DIGITS)); at += strspn(at, DIGITS)) {
        place->batch = starts_word ? place->number : NULL;
        place->number = foreign_printf(problem, "%.*s", (int)strspn(at, DIGITS), at);
        starts_word = at == name || (!isalpha((unsigned char)at[-1]) && at[-1] != '_');
    }
}

#define MAX_PATTERN_BYTES 200
#define MAX_PATTERN_GROUPS 10

struct name_pattern {
    regex_t compiled;
    size_t batch, number; /* the groups that have them; 0 for none */
};

/* Python's pattern, as far as POSIX has the same. Counted repeats could take any time to compile.
 */
static bool compile_pattern(const char *python, struct name_pattern *pattern)
{
    struct buffer posix = {0};
    size_t groups = 1;
    bool ok = strlen(python) <= MAX_PATTERN_BYTES && !strchr(python, '{'), is_in_class = false;

    *pattern = (struct name_pattern){0};
    buffer_add_text(&posix, "^(");
    for (const char *at = python + (*python == '^'); ok && *at; at++) {
        if (*at == '\\' && at[1] && strchr("dw", at[1])) {
            buffer_printf(&posix, is_in_class ? "%s" : "[%s]", *++at == 'd' ? "0-9" : "[:alnum:]_");
        } else if (*at == '\\') {
            ok = ispunct((unsigned char)*++at) && !strchr("<>`']", *at);
            buffer_add(&posix, at - !is_in_class, 1U + !is_in_class);
        } else if (*at == '(' && !is_in_class) {
            groups++;
            buffer_add_text(&posix, "(");
            if (strncmp(at, "(?P<batch>", strlen("(?P<batch>")) == 0)
                pattern->batch = groups;
            if (strncmp(at, "(?P<case>", strlen("(?P<case>")) == 0)
                pattern->number = groups;
            if (groups == pattern->batch || groups == pattern->number)
                at = strchr(at, '>');
            else if (at[1] == '?')
                ok = *(at += 2) == ':';
        } else {
            ok = !strchr("*+?", *at) || !at[1] || !strchr("*+?", at[1]);
            is_in_class = *at == '[' || (is_in_class && *at != ']');
            buffer_add(&posix, at, 1);
        }
    }
    buffer_add_text(&posix, ")");
    ok = ok && pattern->number && groups < MAX_PATTERN_GROUPS &&
         regcomp(&pattern->compiled, posix.data, REG_EXTENDED | REG_ICASE) == 0;
    buffer_clear(&posix);
    return ok;
}

static const char *text_of_group(struct foreign_problem *problem, const char *name,
                                 const regmatch_t *groups, size_t group)
{
    return group && groups[group].rm_so >= 0
               ? foreign_printf(problem, "%.*s", (int)(groups[group].rm_eo - groups[group].rm_so),
                                name + groups[group].rm_so)
               : NULL;
}

/* Adds the places of the inputs, or of the answers. */
static void find_places(struct foreign_problem *problem, const char **names, const char *python,
                        bool is_answer, struct dmoj_place *places, size_t *count)
{
    struct name_pattern pattern;
    regmatch_t groups[MAX_PATTERN_GROUPS];

    if (python && !compile_pattern(python, &pattern)) {
        foreign_refuse(problem,
                       "the pattern %s needs Python to read it; list the tests under test_cases",
                       python);
        return;
    }
    for (; *names; names++) {
        struct dmoj_place place = {.name = *names, .is_answer = is_answer};

        if (!python) {
            read_usual_place(problem, &place);
        } else if (regexec(&pattern.compiled, *names, COUNT_OF(groups), groups, 0) == 0) {
            place.batch = text_of_group(problem, *names, groups, pattern.batch);
            place.number = text_of_group(problem, *names, groups, pattern.number);
        }
        if (place.number && (python || is_answer || !strcasestr(*names, ".out")))
            places[(*count)++] = place;
    }
    if (python)
        regfree(&pattern.compiled);
}

/* Words come before numbers. */
static int compare_keys(const char *a, const char *b)
{
    bool a_counts = text_is_made_of(a, DIGITS, SIZE_MAX),
         b_counts = text_is_made_of(b, DIGITS, SIZE_MAX);

    if (a_counts && b_counts)
        return name_compare_naturally(a + strspn(a, "0"), b + strspn(b, "0"));
    return a_counts != b_counts ? a_counts - b_counts : strcmp(a, b);
}

/* A case outside any batch stands where a batch of its number would. */
static int compare_groups(const struct dmoj_place *a, const struct dmoj_place *b)
{
    return compare_keys(a->batch ? a->batch : a->number, b->batch ? b->batch : b->number);
}

static int compare_cases(const struct dmoj_place *a, const struct dmoj_place *b)
{
    return compare_groups(a, b) ? compare_groups(a, b) : compare_keys(a->number, b->number);
}

static int compare_places(const void *first, const void *second)
{
    const struct dmoj_place *a = first, *b = second;

    return compare_cases(a, b)            ? compare_cases(a, b)
           : a->is_answer != b->is_answer ? a->is_answer - b->is_answer
                                          : strcmp(a->name, b->name);
}

static void add_places(struct dmoj_reader *reader, const struct dmoj_scope *top,
                       const struct yaml_value *points, const struct dmoj_place *places,
                       size_t count)
{
    struct foreign_problem *problem = reader->problem;
    struct foreign_group *group = NULL;

    for (const struct dmoj_place *input = places; input < places + count && !problem->refusal;
         input++) {
        bool has_next = input + 1 < places + count && compare_cases(input, input + 1) == 0;
        bool is_second = input > places && compare_cases(input - 1, input) == 0;

        if (input->is_answer && is_second && !has_next)
            continue;
        if (input->is_answer || is_second ||
            (has_next ? !input[1].is_answer
                      : !problem->checker.source && !problem->interactor.source))
            foreign_refuse(problem, "%s is not one of a pair of an input and an answer",
                           input->name);
        if (!group || compare_groups(input - 1, input) != 0) {
            size_t index = problem->group_count - 1;
            const char *text = points && index < points->count ? points->children[index].text
                                                               : inherited_text(top, "points");

            group = foreign_add_group(problem, foreign_number(problem, "points", text, 1));
        }
        add_case(reader, top, group, input->batch != NULL, input->name,
                 has_next ? input[1].name : NULL);
    }
}

static void add_unlisted(struct dmoj_reader *reader, const struct dmoj_scope *top,
                         const struct yaml_value *patterns)
{
    struct foreign_problem *problem = reader->problem;
    size_t files = 0, count = 0;

    if (!reader->archive) {
        foreign_refuse(problem, "init.yml has no tests; list them under test_cases");
        return;
    }
    const char **names = foreign_list(reader->archive, "");

    for (; names[files]; files++)
        if (foreign_has_folder(reader->archive, names[files]))
            foreign_refuse(problem, "its archive has folders; list the tests under test_cases");
    struct dmoj_place *places = xcalloc(2 * files + 1, sizeof *places);

    find_places(problem, names, yaml_member_text(patterns, "input_format"), false, places, &count);
    find_places(problem, names, yaml_member_text(patterns, "output_format"), true, places, &count);
    qsort(places, count, sizeof *places, compare_places);
    add_places(reader, top, yaml_member(patterns, "case_points"), places, count);
    free(places);
}

/* DMOJ stops at a failed case that is worth nothing. */
static void require_pointless_groups(struct foreign_problem *problem)
{
    for (size_t i = 1; i < problem->group_count; i++)
        for (size_t k = i + 1; problem->groups[i]->points == 0 && k < problem->group_count; k++)
            if (problem->groups[k]->points > 0)
                foreign_require(problem, problem->groups[k], problem->groups[i]);
}

static void release_problem(void *problem)
{
    foreign_free(problem);
}

static struct foreign_problem *open_archive(struct foreign_problem *problem, const char *name)
{
    const char *path = name ? foreign_need(problem, name) : NULL;
    const char *folder = foreign_new_path(problem);
    struct error error;

    if (!path || problem->refusal)
        return NULL;
    if (!unpack_foreign(path, folder, &error))
        foreign_refuse(problem, "%s: %s", name, error.text);
    return foreign_keep(problem, foreign_new(name, name, folder, problem->scratch),
                        release_problem);
}

static void read_problem(struct foreign_problem *problem)
{
    const struct yaml_value *yaml = foreign_yaml(problem, "init.yml");
    const struct yaml_value *cases = yaml_member(yaml, "test_cases");
    const struct yaml_value *pretests = yaml_member(yaml, "pretest_test_cases");
    const struct dmoj_scope top = {yaml, NULL};

    problem->ends_lines = true;
    refuse_other_kinds(problem, yaml);
    struct dmoj_reader reader = {
        problem, yaml, .archive = open_archive(problem, yaml_member_text(yaml, "archive"))};

    reader.has_python_checker = dmoj_read_programs(problem, yaml);
    if (yaml_member_is_set(yaml, "symlinks"))
        foreign_differs(problem, "its symlinks are gone: solutions must use the standard streams");
    if (pretests)
        add_listed(&reader, &top, pretests);
    if (cases && cases->kind == YAML_KIND_LIST)
        add_listed(&reader, &top, cases);
    else
        add_unlisted(&reader, &top, cases);
    require_pointless_groups(problem);
    const struct convention *convention =
        problem->interactor.source ? problem->interactor.convention : problem->checker.convention;

    for (size_t i = 1; i < problem->group_count; i++)
        if (convention && convention->report[0] &&
            !word_is_among(dmoj_checker_name(yaml), "easy sorted unordered"))
            foreign_note_lowest_score(problem, problem->groups[i]);
    if (reader.archive && reader.archive->refusal)
        foreign_refuse(problem, "%s: %s", reader.archive->path, reader.archive->refusal);
    foreign_find_statement(problem, "", "statement");
    foreign_find_statement(problem, "", "problem");
    solutions_add_customary(problem);
}

static bool recognises(struct foreign_problem *problem)
{
    return foreign_find(problem, "init.yml");
}

const struct problem_format dmoj_format = {"dmoj", recognises, .read = read_problem};
