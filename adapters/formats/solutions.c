#include "adapters/formats/solutions.h"

#include <fnmatch.h>
#include <string.h>

#include "adapters/formats/foreign_files.h"
#include "protocol/base/text.h"

#define MAX_SOLUTIONS 1000
#define MAX_HEADERS 200
#define BLANKS " \t"

static const struct {
    const char *family, *extensions, *names;
} families[] = {
    {"c", ".c", "c c11 c99"},
    {"cpp", ".cpp .cc .cxx .c++", "cpp c++ cpp03 cpp11 cpp14 cpp17 cpp20 cpp23 clang++"},
    {"python", ".py .py3", "python python3 py py3 pypy3"},
    {"python2", ".py2", "python2 py2"},
    {"java", ".java", "java"},
    {"pascal", ".pas .pp .dpr", "pascal pas"},
    {"go", ".go", "go golang"},
    {"rust", ".rs", "rust"},
    {"javascript", ".js", "javascript nodejs"},
    {"csharp", ".cs", "c# csharp"},
    {"kotlin", ".kt", "kotlin"},
    {"php", ".php", "php"},
    {"ruby", ".rb", "ruby"},
};

const char *source_family(const char *name, const char *text)
{
    const char *version = strncmp(text, "#!", 2) == 0 ? strstr(text, "python2") : NULL;

    if (version && version < text + strcspn(text, "\n"))
        return "python2";
    if (text_equal(name_extension(name), ".C"))
        return "cpp";
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (word_is_among(name_extension(name), families[i].extensions))
            return families[i].family;
    return NULL;
}

const char *source_family_called(const char *language)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (word_is_among(language, families[i].names))
            return families[i].family;
    return NULL;
}

const char *source_find_only(struct foreign_problem *problem, const char *name)
{
    const char *only = NULL;

    if (!foreign_has_folder(problem, name))
        return foreign_find(problem, name) ? name : NULL;
    for (const char **entry = foreign_list(problem, name); *entry; entry++) {
        if (!source_family(*entry, ""))
            continue;
        if (only)
            return NULL;
        only = *entry;
    }
    return only;
}

/* The length of a line's start, if that is `# directive`. Otherwise 0. */
static size_t match_directive(const char *line, const char *directive)
{
    const char *at = line + strspn(line, BLANKS);

    if (*at != '#')
        return 0;
    at += 1 + strspn(at + 1, BLANKS);
    if (strncmp(at, directive, strlen(directive)) != 0)
        return 0;
    at += strlen(directive);
    return (size_t)(at - line) + strspn(at, BLANKS);
}

/* The name of the problem's own file that a line includes; NULL for any other line. */
static const char *find_header(struct foreign_problem *problem, const char *source,
                               const char *line)
{
    size_t start = match_directive(line, "include");

    if (!start || (line[start] != '"' && line[start] != '<'))
        return NULL;
    const char *header =
        foreign_printf(problem, "%.*s", (int)strcspn(line + start + 1, "\">\n"), line + start + 1);
    const char *beside =
        foreign_printf(problem, "%.*s%s", (int)(name_base(source) - source), source, header);
    const char *shared =
        problem->header_folder ? foreign_join(problem, problem->header_folder, header) : NULL;

    if (foreign_find(problem, beside))
        return beside;
    if (shared && foreign_find(problem, shared))
        return shared;
    if (text_equal(header, "testlib.h"))
        foreign_refuse(problem, "%s needs testlib.h; put a copy beside it", source);
    return NULL;
}

void source_inline(struct foreign_problem *problem, const char *name, const char *text,
                   struct string_list *seen, struct buffer *result)
{
    for (const char *line = text; *line && !problem->refusal;) {
        size_t length = strcspn(line, "\n"), pragma = match_directive(line, "pragma");
        const char *header = find_header(problem, name, line);
        const char *path = header ? foreign_find(problem, header) : NULL;

        if (path && !string_list_has(seen, path)) {
            string_list_add(seen, path);
            source_inline(problem, header, foreign_text(problem, path), seen, result);
        } else if (!path && !(pragma && strncmp(line + pragma, "once", strlen("once")) == 0)) {
            buffer_add(result, line, length - (length && line[length - 1] == '\r'));
        }
        buffer_add_text(result, "\n");
        if (seen->count > MAX_HEADERS || result->length > FOREIGN_MAX_TEXT_BYTES)
            foreign_refuse(problem, "%s has more than %d headers, or more than 8 MiB with them",
                           name, MAX_HEADERS);
        line += length + (line[length] != '\0');
    }
}

static struct foreign_solution *add(struct foreign_problem *problem,
                                    struct foreign_solution solution)
{
    if (problem->solution_count == MAX_SOLUTIONS) {
        foreign_refuse(problem, "it has more than %d solutions", MAX_SOLUTIONS);
        problem->solution_count--;
    }
    problem->solutions =
        xreallocarray(problem->solutions, problem->solution_count + 1, sizeof solution);
    problem->solutions[problem->solution_count] = solution;
    return &problem->solutions[problem->solution_count++];
}

unsigned solution_labels_called(const char *word)
{
    static const struct {
        unsigned labels;
        const char *words;
    } table[] = {
        {LABEL_ACCEPTED, "accepted ac correct"},
        {LABEL_PARTIAL, "partially_accepted"},
        {LABEL_WRONG, "wrong_answer wrong-answer wa no_output no-output presentation-error"},
        {LABEL_SLOW, "time_limit_exceeded time-limit-exceeded timelimit tle"},
        {LABEL_CRASHES | LABEL_MEMORY, "run_time_error run-error rte"},
        {LABEL_SLOW | LABEL_CRASHES | LABEL_MEMORY, "brute_force"},
        {LABEL_REJECTED, "rejected"},
    };

    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (word_is_among(word, table[i].words))
            return table[i].labels;
    return 0;
}

/* DOMjudge lets a comment in the source overrule its folder. */
static unsigned read_stated_labels(struct foreign_problem *problem, const char *text)
{
    static const char mark[] = "@EXPECTED_RESULTS@:";
    const char *found = strstr(text, mark);
    unsigned labels = 0;
    char *rest;

    if (!found)
        return 0;
    found += strlen(mark);
    char *line = foreign_printf(problem, "%.*s", (int)strcspn(found, "\n"), found);

    for (char *word = strtok_r(line, ", \r", &rest); word; word = strtok_r(NULL, ", \r", &rest))
        labels |= solution_labels_called(word);
    return labels;
}

/* Most judges build C and C++ in GCC's own dialect and with ONLINE_JUDGE, without which many a
 * solution reads its author's file. AlgoJudge does neither. */
static const char *store_source(struct foreign_problem *problem, const char *family,
                                const char *text)
{
    static const struct {
        const char *name, *value;
    } macros[] = {{"typeof", "__typeof__"}, {"ONLINE_JUDGE", "1"}};
    struct buffer whole = {0};

    for (size_t i = 0; i < COUNT_OF(macros); i++)
        if (word_is_among(family, "c cpp") && strstr(text, macros[i].name))
            buffer_printf(&whole, "#define %s %s\n#line 1\n", macros[i].name, macros[i].value);
    buffer_add_text(&whole, text);
    const char *path = foreign_store(problem, buffer_text(&whole));

    buffer_clear(&whole);
    return path;
}

/* A solution that cannot be read is only left unjudged, so its faults go to a problem of its own.
 */
struct foreign_solution *solution_add_file(struct foreign_problem *problem, const char *name,
                                           unsigned labels)
{
    struct foreign_problem *reading = foreign_new(name, name, problem->folder, problem->scratch);
    const char *source = source_find_only(reading, name);
    const char *text = foreign_text(reading, source ? foreign_find(reading, source) : NULL);
    unsigned stated = read_stated_labels(reading, text);
    struct foreign_solution solution = {.name = name,
                                        .family = source ? source_family(source, text) : NULL,
                                        .labels = stated ? stated : labels};
    struct string_list seen = {0};
    struct buffer whole = {0};

    reading->header_folder = problem->header_folder;
    bool is_c = source && word_is_among(solution.family, "c cpp");

    if (is_c)
        source_inline(reading, source, text, &seen, &whole);
    if (source && !reading->refusal)
        solution.path = store_source(problem, solution.family, is_c ? buffer_text(&whole) : text);
    buffer_clear(&whole);
    string_list_clear(&seen);
    foreign_free(reading);
    return add(problem, solution);
}

/* Of the languages that a judge takes, only these two can be told from their text for sure. */
static const char *guess_family(const char *text)
{
    if (!strstr(text, "#include <"))
        return NULL;
    for (const char *at = text; (at = strstr(at, "#include <")); at++)
        if (strncmp(at + strcspn(at, ".>/"), ".h>", strlen(".h>")) != 0)
            return "cpp";
    return "c";
}

struct foreign_solution *solution_add_text(struct foreign_problem *problem, const char *language,
                                           const char *text)
{
    const char *family = language ? source_family_called(language) : guess_family(text);

    return add(problem,
               (struct foreign_solution){
                   .name = foreign_printf(problem, "solution %zu (%s)", problem->solution_count + 1,
                                          language ? language : "no language"),
                   .path = store_source(problem, family, text),
                   .family = family,
                   .labels = LABEL_ACCEPTED});
}

static unsigned labels_of(struct foreign_problem *problem, const struct yaml_value *rule,
                          const char *key)
{
    const char *list = foreign_yaml_words(problem, rule, key);
    char *rest, *words = foreign_printf(problem, "%s", list ? list : "");
    unsigned labels = 0;

    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        labels |= solution_labels_called(word);
    return labels;
}

static void apply_expectation(struct foreign_problem *problem, const struct yaml_value *rule,
                              struct foreign_solution *solution)
{
    const char *score = foreign_yaml_words(problem, rule, "score");
    unsigned required = labels_of(problem, rule, "required");

    if (score) {
        const char *space = strchr(score, ' ');

        solution->labels = LABEL_SCORE;
        solution->least_score = strtod(score, NULL);
        solution->most_score = foreign_number(problem, "score", space ? space : score, 0);
    } else if (required && !(required & LABEL_ACCEPTED)) {
        solution->labels = required;
    }
}

void solutions_add_submissions(struct foreign_problem *problem)
{
    const struct yaml_value *rules = foreign_yaml(problem, "submissions/submissions.yaml");
    size_t first = problem->solution_count;

    for (const char **folder = foreign_list(problem, "submissions"); *folder; folder++) {
        unsigned labels = solution_labels_called(name_base(*folder));

        for (const char **name = foreign_list(problem, *folder); labels && *name; name++)
            solution_add_file(problem, *name, labels);
    }
    for (size_t i = 0; rules && !problem->refusal && i < rules->count; i++)
        for (size_t k = first; k < problem->solution_count; k++)
            if (fnmatch(rules->children[i].key, problem->solutions[k].name + strlen("submissions/"),
                        FNM_PATHNAME | FNM_LEADING_DIR) == 0)
                apply_expectation(problem, &rules->children[i], &problem->solutions[k]);
}

void solutions_add_customary(struct foreign_problem *problem)
{
    for (const char **name = foreign_list(problem, ""); *name; name++) {
        const char *stem =
            foreign_printf(problem, "%.*s", (int)(name_extension(*name) - *name), *name);

        if (source_family(*name, "") && word_is_among(stem, "solution sol model std"))
            solution_add_file(problem, *name, LABEL_ACCEPTED);
    }
    solutions_add_submissions(problem);
}
