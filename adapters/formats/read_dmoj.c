/* A DMOJ problem: init.yml, and tests beside it or in the archive that it names. A case inherits
 * each key from its batch, and a batch from the top of the file. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "adapters/formats/readers.h"
#include "adapters/formats/solutions.h"
#include "adapters/formats/unpack.h"
#include "protocol/base/text.h"

#define DIGITS "0123456789"

/* The contrib modules that say how a bridged checker or an interactor answers. */
static const struct {
    const char *type;
    struct convention checker, interactor;
} modules[] = {
    {"default",
     {"{input} {output} {answer}", "", 0, "1", ""},
     {"{input} {answer}", "{solution}", 0, "1", ""}},
    {"testlib",
     {"{input} {output} {answer}", "", 0, "1 2", "points"},
     {"{input} {output} {answer}", "{solution}", 0, "1 2", "points"}},
    {"coci",
     {"{input} {output} {answer}", "", 0, "1 2", "fraction"},
     {"{input} {answer}", "{solution}", 0, "1 2", "fraction"}},
};

struct dmoj_reader {
    struct foreign_problem *problem;
    const struct yaml_value *top;
    struct foreign_problem *archive; /* the unpacked archive; may be NULL */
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

static void read_program(struct foreign_problem *problem, const struct yaml_value *arguments,
                         bool is_interactor)
{
    struct foreign_program *program = is_interactor ? &problem->interactor : &problem->checker;
    const char *type = yaml_member_text(arguments, "type");
    const char *files = foreign_yaml_words(problem, arguments, "files");
    char *rest, *names = foreign_printf(problem, "%s", files ? files : "");
    size_t sources = 0;

    for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        if (!word_is_among(name_extension(name), ".h .hpp")) {
            program->source = name;
            sources++;
        }
    }
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        if (text_equal(type ? type : "default", modules[i].type))
            program->convention = is_interactor ? &modules[i].interactor : &modules[i].checker;
    if (sources != 1)
        foreign_refuse(problem, "its checker or interactor must be one source and its headers");
    if (!program->convention)
        foreign_refuse(problem, "its checker or interactor is of the type %s", type);
    if (yaml_member_is_set(arguments, "args_format_string") ||
        yaml_member_is_set(arguments, "flags"))
        foreign_refuse(problem,
                       "its checker or interactor has arguments or compiler flags of its own");
}

static const char *checker_name(const struct yaml_value *holder)
{
    const char *name = yaml_member_text(yaml_member(holder, "checker"), "name");

    if (!name)
        name = yaml_member_text(holder, "checker");
    return name ? name : "standard";
}

static struct foreign_comparison read_comparison(const struct dmoj_reader *reader,
                                                 const struct dmoj_scope *scope)
{
    struct foreign_problem *problem = reader->problem;
    const struct yaml_value *holder = holder_of(scope, "checker");
    const struct yaml_value *arguments = yaml_member(yaml_member(holder, "checker"), "args");
    const char *name = checker_name(holder), *mode = yaml_member_text(arguments, "error_mode");
    struct foreign_comparison comparison = {.spacing = SPACING_LINES};

    if (holder && holder != reader->top && (problem->checker.source || text_equal(name, "bridged")))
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
    } else if (!word_is_among(name, "standard bridged")) {
        foreign_refuse(problem, "its checker, %s, is Python code that runs inside DMOJ", name);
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

static void add_case(const struct dmoj_reader *reader, const struct dmoj_scope *scope,
                     struct foreign_group *group, const char *input, const char *answer)
{
    struct foreign_problem *problem = reader->problem;

    refuse_other_kinds(problem, scope->yaml);
    problem->is_binary |= yaml_member_is_set(holder_of(scope, "binary_data"), "binary_data");
    foreign_add_test(problem, group,
                     (struct foreign_test){.name = input    ? input
                                                   : answer ? answer
                                                            : "without files",
                                           .input = find_data(reader, input),
                                           .answer = find_data(reader, answer),
                                           .comparison = read_comparison(reader, scope),
                                           .worth = group->points});
}

static void add_listed_case(const struct dmoj_reader *reader, const struct dmoj_scope *scope,
                            struct foreign_group *group)
{
    add_case(reader, scope, group, inherited_text(scope, "in"), inherited_text(scope, "out"));
}

static void add_listed(const struct dmoj_reader *reader, const struct dmoj_scope *top,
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

/* The last number in a name is the case's, and one before it, unless part of a word, the batch's.
 * -1 stands for none. */
static void read_position(const char *name, long *batch, long *number)
{
    bool starts_word = false;

    *batch = *number = -1;
    for (const char *at = name; *(at += strcspn(at, DIGITS)); at += strspn(at, DIGITS)) {
        *batch = starts_word ? *number : -1;
        *number = strtol(at, NULL, 10);
        starts_word = at == name || (!isalpha((unsigned char)at[-1]) && at[-1] != '_');
    }
}

static bool has_role(const char *name, const char *extension)
{
    return strcasestr(name, extension) ||
           strncasecmp(name, extension + 1, strlen(extension + 1)) == 0;
}

/* Without a list, the archive's names say what the cases are. */
static void add_unlisted(const struct dmoj_reader *reader, const struct dmoj_scope *top,
                         const struct yaml_value *patterns)
{
    struct foreign_problem *problem = reader->problem;
    const struct yaml_value *points = yaml_member(patterns, "case_points");
    struct foreign_group *group = NULL;
    long last_batch = -1, batch, number, other_batch, other_number;

    if (!reader->archive || yaml_member(patterns, "input_format") ||
        yaml_member(patterns, "output_format")) {
        foreign_refuse(problem, "init.yml finds its tests by a pattern of its own, or has none; "
                                "list them under test_cases");
        return;
    }
    const char **names = foreign_list(reader->archive, "");

    for (const char **input = names; *input && !problem->refusal; input++) {
        const char *answer = NULL;

        if (foreign_has_folder(reader->archive, *input))
            foreign_refuse(problem, "its archive has folders; list the tests under test_cases");
        read_position(*input, &batch, &number);
        if (number < 0 || !has_role(*input, ".in") || has_role(*input, ".out"))
            continue;
        for (const char **name = names; *name && !answer; name++) {
            read_position(*name, &other_batch, &other_number);
            if (other_batch == batch && other_number == number && has_role(*name, ".out"))
                answer = *name;
        }
        if (!answer && !problem->checker.source && !problem->interactor.source)
            foreign_refuse(problem, "%s has no answer", *input);
        if (!group || batch < 0 || batch != last_batch) {
            size_t index = problem->group_count - 1;
            const char *text = points && index < points->count ? points->children[index].text
                                                               : inherited_text(top, "points");

            group = foreign_add_group(problem, foreign_number(problem, "points", text, 1));
        }
        last_batch = batch;
        add_case(reader, top, group, *input, answer);
    }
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
    struct dmoj_reader reader = {problem, yaml,
                                 open_archive(problem, yaml_member_text(yaml, "archive"))};

    if (yaml_member_is_set(yaml, "interactive"))
        read_program(problem, yaml_member(yaml, "interactive"), true);
    else if (text_equal(checker_name(yaml), "bridged"))
        read_program(problem, yaml_member(yaml_member(yaml, "checker"), "args"), false);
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
        if (convention && convention->report[0])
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
