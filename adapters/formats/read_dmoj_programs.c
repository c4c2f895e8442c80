#include "adapters/formats/read_dmoj_programs.h"

#include <ctype.h>
#include <string.h>

#include "adapters/formats/checker_source.h"
#include "adapters/formats/solutions.h"
#include "protocol/base/text.h"

#define IDENTIFIER TEXT_ALPHANUMERIC "_"

/* DMOJ does this to an interactor, which therefore need not flush. */
#define UNBUFFER_OUTPUT \
    "__attribute__((constructor(102))) static void aj_unbuffer(void) { setbuf(stdout, NULL); }\n"

extern const char dmoj_checkers_source[];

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
    {"peg",
     {"{answer} {output} {input}", "", 0, "1", "ratio"},
     {"{input} {answer}", "{solution}", 0, "1", "ratio"}},
};

const char *dmoj_checker_name(const struct yaml_value *holder)
{
    const char *name = yaml_member_text(yaml_member(holder, "checker"), "name");

    if (!name)
        name = yaml_member_text(holder, "checker");
    return name ? name : "standard";
}

bool dmoj_checker_only_compares(const char *name)
{
    return word_is_among(name, "standard floats floatsabs floatsrel identical rstripped");
}

/* A program of its own, which DMOJ calls bridged. */

/* In the wrapper's words, where a tab stands for a space within an argument. */
static const char *read_arguments(struct foreign_problem *problem, const char *format)
{
    static const char *const files[][2] = {
        {"{input_file}", "{input}"}, {"{output_file}", "{output}"}, {"{answer_file}", "{answer}"}};
    struct buffer words = {0};
    char quote = '\0';

    for (const char *at = format; *at; at++) {
        size_t file = 0;

        while (file < COUNT_OF(files) && strncmp(at, files[file][0], strlen(files[file][0])) != 0)
            file++;
        if (file < COUNT_OF(files) && (at == format || at[-1] == ' ')) {
            buffer_add_text(&words, files[file][1]);
            at += strlen(files[file][0]) - 1;
        } else if (*at == quote || (!quote && strchr("'\"", *at))) {
            quote = (char)(quote ? '\0' : *at);
        } else if (isalnum((unsigned char)*at) || strchr(" _-+=.,:/", *at)) {
            buffer_add(&words, quote && *at == ' ' ? "\t" : at, 1);
        } else {
            foreign_refuse(problem, "its args_format_string has more than words and files");
        }
    }
    if (words.length > KIB)
        foreign_refuse(problem, "its args_format_string is longer than 1 KiB");
    return foreign_keep(problem, buffer_take(&words), free);
}

static const struct convention *read_convention(struct foreign_problem *problem,
                                                const struct yaml_value *arguments,
                                                bool is_interactor)
{
    const char *type = yaml_member_text(arguments, "type");
    const char *format = yaml_member_text(arguments, "args_format_string");

    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (!text_equal(type ? type : "default", modules[i].type))
            continue;
        struct convention *own = foreign_keep(problem, xcalloc(1, sizeof *own), free);

        *own = is_interactor ? modules[i].interactor : modules[i].checker;
        if (format)
            own->arguments = read_arguments(problem, format);
        return own;
    }
    foreign_refuse(problem, "its checker or interactor is of the type %s, which DMOJ lacks too",
                   type);
    return NULL;
}

/* A definition becomes a line of the source. The other flags that are taken change no meaning. */
static void add_definitions(struct foreign_problem *problem, const char *flags, struct buffer *text)
{
    char *rest, *words = foreign_printf(problem, "%s", flags ? flags : "");

    for (char *flag = strtok_r(words, " ", &rest); flag; flag = strtok_r(NULL, " ", &rest)) {
        const char *value = strchr(flag, '=');

        if (strncmp(flag, "-D", 2) == 0)
            buffer_printf(text, "#define %.*s %s\n", (int)strcspn(flag + 2, "="), flag + 2,
                          value ? value + 1 : "1");
        else if (strncmp(flag, "-O", 2) != 0 && strncmp(flag, "-W", 2) != 0 &&
                 strncmp(flag, "-std=", strlen("-std=")) != 0 && !word_is_among(flag, "-lm -g -s"))
            foreign_refuse(problem, "its checker or interactor needs the compiler flag %s", flag);
    }
}

static void read_bridged(struct foreign_problem *problem, const struct yaml_value *arguments,
                         bool is_interactor)
{
    struct foreign_program *program = is_interactor ? &problem->interactor : &problem->checker;
    const char *files = foreign_yaml_words(problem, arguments, "files");
    char *rest, *names = foreign_printf(problem, "%s", files ? files : "");
    struct buffer text = {0};
    size_t sources = 0;

    for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        if (!word_is_among(name_extension(name), ".h .hpp")) {
            program->source = name;
            sources++;
        }
    }
    program->convention = read_convention(problem, arguments, is_interactor);
    const char *family = sources == 1 ? source_family(program->source, "") : NULL;

    if (sources != 1)
        foreign_refuse(problem, "its checker or interactor must be one source and its headers");
    if (word_is_among(family, "c cpp"))
        add_definitions(problem, foreign_yaml_words(problem, arguments, "flags"), &text);
    if (is_interactor && word_is_among(family, "c cpp") &&
        !word_is_among(yaml_member_text(arguments, "unbuffered"), "false no off"))
        buffer_add_text(&text, UNBUFFER_OUTPUT);
    if (text.length) {
        buffer_add_text(&text, foreign_text(problem, foreign_need(problem, program->source)));
        program->text = foreign_keep(problem, buffer_take(&text), free);
    }
}

/* A checker in Python, which runs inside DMOJ. */

static void add_python_scalar(const struct yaml_value *value, struct buffer *source)
{
    const char *text = value->text;
    char *end;
    double number = strtod(text, &end);

    if (yaml_is_null(value))
        buffer_add_text(source, "None");
    else if (word_is_among(text, "true yes on false no off"))
        buffer_add_text(source, word_is_among(text, "true yes on") ? "True" : "False");
    else if (!*end && text_is_made_of(text, "0123456789+-.eE", SIZE_MAX))
        buffer_printf(source, "%.17g", number);
    else {
        buffer_add_text(source, "b");
        source_add_literal(source, text, strlen(text));
        buffer_add_text(source, ".decode()");
    }
}

static void add_python_value(const struct yaml_value *value, struct buffer *source)
{
    if (value->kind == YAML_KIND_SCALAR) {
        add_python_scalar(value, source);
        return;
    }
    buffer_add_text(source, value->kind == YAML_KIND_MAP ? "{" : "[");
    for (size_t i = 0; i < value->count; i++) {
        if (value->kind == YAML_KIND_MAP) {
            source_add_literal(source, value->children[i].key, strlen(value->children[i].key));
            buffer_add_text(source, ": ");
        }
        add_python_value(&value->children[i], source);
        buffer_add_text(source, ", ");
    }
    buffer_add_text(source, value->kind == YAML_KIND_MAP ? "}" : "]");
}

static size_t count_word(const char *text, const char *word)
{
    size_t count = 0;

    for (const char *at = text; (at = strstr(at, word)); at++)
        count +=
            (at == text || !strchr(IDENTIFIER, at[-1])) && strspn(at, IDENTIFIER) == strlen(word);
    return count;
}

/* A checker of AlgoJudge's sees three files, and neither the source nor the run. Most of DMOJ's
 * name the source among their parameters, and never use it. */
static void check_python_needs(struct foreign_problem *problem, const char *name, const char *text)
{
    static const char *const lacking[] = {"Result", "execution_time", "submission_language",
                                          "problem_id", "run_on_error"};

    for (size_t i = 0; i < COUNT_OF(lacking); i++)
        if (count_word(text, lacking[i]))
            foreign_refuse(problem,
                           "its checker, %s, needs DMOJ's %s, and not only the test's files", name,
                           lacking[i]);
    if (count_word(text, "submission_source") > 1 || strstr(text, "'submission_source'") ||
        strstr(text, "\"submission_source\""))
        foreign_refuse(problem, "its checker, %s, reads the submission's source", name);
}

static void read_python(struct foreign_problem *problem, const char *name,
                        const struct yaml_value *arguments)
{
    static const struct convention convention = {"{input} {output} {answer}", "", 0, "1",
                                                 "fraction"};
    struct buffer text = {0};

    buffer_printf(&text, "%s\n\nsys.exit(call(", dmoj_checkers_source);
    if (strchr(name, '.')) {
        const char *own = foreign_text(problem, foreign_need(problem, name));

        check_python_needs(problem, name, own);
        buffer_add_text(&text, "load(b");
        source_add_literal(&text, own, strlen(own));
        buffer_add_text(&text, ")");
    } else if (word_is_among(name, "easy sorted unordered linecount linematches")) {
        buffer_add_text(&text, text_equal(name, "sorted") ? "in_any_order" : name);
    } else {
        foreign_refuse(problem, "its checker, %s, is not one of DMOJ's", name);
    }
    buffer_add_text(&text, ", ");
    if (arguments && arguments->kind == YAML_KIND_MAP)
        add_python_value(arguments, &text);
    else
        buffer_add_text(&text, "{}");
    buffer_add_text(&text, "))\n");
    if (text_equal(name, "linecount"))
        foreign_differs(problem, "an output with only some right lines is Partial and not wrong, "
                                 "for the same points, and earns none if its run fails");
    problem->checker = (struct foreign_program){
        "checker.py", foreign_keep(problem, buffer_take(&text), free), &convention};
}

bool dmoj_read_programs(struct foreign_problem *problem, const struct yaml_value *top)
{
    const struct yaml_value *arguments = yaml_member(yaml_member(top, "checker"), "args");
    const char *name = dmoj_checker_name(top);

    if (yaml_member_is_set(top, "interactive"))
        read_bridged(problem, yaml_member(top, "interactive"), true);
    else if (text_equal(name, "bridged"))
        read_bridged(problem, arguments, false);
    else if (!dmoj_checker_only_compares(name))
        read_python(problem, name, arguments);
    if (problem->interactor.source &&
        word_is_among(yaml_member_text(top, "unbuffered"), "true yes on"))
        foreign_differs(problem, "a solution must now flush its output; say so in the statement");
    return problem->checker.source && !text_equal(name, "bridged");
}

const char *dmoj_case_flags(struct foreign_problem *problem, double points, size_t position,
                            size_t batch)
{
    return foreign_printf(problem, "%.15g %zu %zu", points, position, batch);
}
