#include "adapters/formats/checker_source.h"

#include <ctype.h>
#include <string.h>

#include "adapters/formats/convert.h"
#include "adapters/formats/foreign_files.h"
#include "adapters/formats/solutions.h"
#include "protocol/base/text.h"

#define MAX_FLAGS_BYTES 4096 /* the wrapper has room for twice as much */

extern const char comparer_source[], wrapper_source_c[], wrapper_source_python[];

static const struct convention comparer_convention = {"{answer}", "{output}", 0, "1", "comment"};

/* The escapes mean the same in C and in Python. A question mark could start a trigraph. */
void source_add_literal(struct buffer *source, const char *text, size_t length)
{
    buffer_add_text(source, "\"");
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];

        if (byte == '\n')
            buffer_add_text(source, "\\n");
        else if (isprint(byte) && !strchr("\"\\?", byte))
            buffer_add(source, &byte, 1);
        else
            buffer_printf(source, "\\%03o", byte);
    }
    buffer_add_text(source, "\"");
}

static void add_convention(struct buffer *source, const struct convention *convention)
{
    buffer_printf(source, "\"%s\", \"%s\", %d, \"%s\", \"%s\"", convention->arguments,
                  convention->standard_input, convention->accepted, convention->wrong,
                  convention->report);
}

/* A test's flags and worth, as two values. */
static const char *describe_test(struct foreign_problem *problem, const struct foreign_test *test)
{
    const struct foreign_comparison *comparison = &test->comparison;
    const char *flags = test->flags ? test->flags : "";
    struct buffer values = {0};

    if (!problem->checker.source && !problem->interactor.source)
        flags = foreign_printf(problem, "%d %.15g %.15g %d", comparison->ignores_case,
                               comparison->has_tolerance ? comparison->absolute : -1,
                               comparison->has_tolerance ? comparison->relative : -1,
                               (int)comparison->spacing);
    if (strlen(flags) > MAX_FLAGS_BYTES)
        foreign_refuse(problem, "the checker's flags are longer than %d bytes", MAX_FLAGS_BYTES);
    source_add_literal(&values, flags, problem->refusal ? 0 : strlen(flags));
    buffer_printf(&values, ", %.15g", test->worth);
    return foreign_keep(problem, buffer_take(&values), free);
}

/* The last test stands for all, and only those that differ from it are named. */
static void add_tests(struct foreign_problem *problem, struct buffer *source, bool is_python)
{
    const struct foreign_group *last = problem->groups[problem->group_count - 1];
    const char *usual = describe_test(problem, &last->tests[last->count - 1]);

    for (size_t number = 0; number < problem->group_count; number++) {
        const struct foreign_group *group = problem->groups[number];

        for (size_t i = 0; i < group->count; i++) {
            const char *values = describe_test(problem, &group->tests[i]);

            if (!text_equal(values, usual))
                buffer_printf(source, is_python ? "    \"%s\": (%s),\n" : "    {\"%s\", %s},\n",
                              convert_test_name(problem, number, i).text, values);
        }
    }
    buffer_printf(source, is_python ? "    \"\": (%s),\n" : "    {NULL, %s},\n", usual);
}

static const char *text_of(struct foreign_problem *problem, const struct foreign_program *program)
{
    return program->text ? program->text
                         : foreign_text(problem, foreign_need(problem, program->source));
}

static void write_python(struct foreign_problem *problem, const struct foreign_program *program,
                         const char *text, struct buffer *source)
{
    buffer_printf(source, "%s\n\nrun(Convention(", wrapper_source_python);
    add_convention(source, program->convention);
    buffer_add_text(source, "), {\n");
    add_tests(problem, source, true);
    buffer_add_text(source, "},\n    b\"\"");
    for (const char *line = text; *line;) {
        size_t length = strcspn(line, "\n");

        length += line[length] != '\0';
        buffer_add_text(source, "\n    b");
        source_add_literal(source, line, length);
        line += length;
    }
    buffer_add_text(source, ")\n");
}

/* Two programs fit into one file if one is in a namespace. Its headers go before the namespace, and
 * their guards make the same lines inside it harmless. */
static void add_second_program(struct foreign_problem *problem, struct string_list *seen,
                               struct buffer *source)
{
    const char *name = problem->checker.source, *text = text_of(problem, &problem->checker);

    if (!text_equal(source_family(name, text), "cpp"))
        foreign_refuse(problem, "an interactor and a checker, %s, must both be in C++", name);
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += strspn(line, " \t\n");
        const char *copy = foreign_printf(problem, "%.*s", (int)strcspn(line, "\n"), line);

        if (copy[0] == '#' && strstr(copy, "include") && !strstr(copy, "windows.h"))
            source_inline(problem, name, copy, seen, source);
    }
    buffer_add_text(source, "namespace aj_checker {\n");
    source_inline(problem, name, text, seen, source);
    buffer_add_text(source, "}\n");
}

/* C has no overloading, so a program's own read() would clash with the wrapper's headers. */
static void rename_own_functions(const char *program, struct buffer *source)
{
    static const char *const headers[] = {"unistd.h", "fcntl.h", "signal.h", "sys/"};
    static const char *const names[] = {"access", "close", "dup",  "kill", "link", "open",
                                        "pause",  "pipe",  "read", "sync", "wait", "write"};

    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (strstr(program, headers[i]))
            return;
    buffer_add_text(source, "#ifndef __cplusplus\n");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        buffer_printf(source, "#define %s aj_own_%s\n", names[i], names[i]);
    buffer_add_text(source, "#endif\n");
}

static void write_c(struct foreign_problem *problem, const struct foreign_program *program,
                    const char *text, struct buffer *source)
{
    bool has_second = problem->interactor.source && problem->checker.source;
    struct string_list seen = {0};
    struct buffer whole = {0};

    buffer_printf(source, "%s\nstatic const struct aj_convention aj_first = {", wrapper_source_c);
    add_convention(source, program->convention);
    if (has_second) {
        buffer_add_text(source, "}, aj_second = {");
        add_convention(source, problem->checker.convention);
    }
    buffer_add_text(source, "};\nstatic const struct aj_test aj_tests[] = {\n");
    add_tests(problem, source, false);
    buffer_add_text(source, "};\n\n");
    if (has_second)
        add_second_program(problem, &seen, source);
    source_inline(problem, program->source, text, &seen, &whole);
    rename_own_functions(buffer_text(&whole), source);
    buffer_add_text(source, buffer_text(&whole));
    buffer_clear(&whole);
    buffer_printf(source,
                  "\n#ifdef __cplusplus\n"
                  "static const bool aj_started = aj_run(&aj_first, %s, aj_tests);\n"
                  "#else\n"
                  "__attribute__((constructor)) static void aj_begin(void)\n"
                  "{\n    aj_run(&aj_first, NULL, NULL, aj_tests);\n}\n"
                  "#endif\n",
                  has_second ? "&aj_second, (aj_entry)aj_checker::main" : "NULL, NULL");
    string_list_clear(&seen);
}

struct checker_source checker_source_make(struct foreign_problem *problem)
{
    const struct foreign_program comparer = {"comparer.cpp", comparer_source, &comparer_convention};
    const struct foreign_program *program = problem->interactor.source ? &problem->interactor
                                            : problem->checker.source  ? &problem->checker
                                                                       : &comparer;
    const char *text = text_of(problem, program);
    const char *family = source_family(program->source, text);
    bool is_pair = problem->interactor.source && problem->checker.source;
    struct buffer source = {0};

    if (!word_is_among(family, is_pair ? "cpp" : "c cpp python"))
        foreign_refuse(problem, "%s must be in %s to run in AlgoJudge", program->source,
                       is_pair ? "C++" : "C, C++ or Python 3");
    else if (text_equal(family, "python"))
        write_python(problem, program, text, &source);
    else
        write_c(problem, program, text, &source);
    return (struct checker_source){family, foreign_keep(problem, buffer_take(&source), free)};
}
