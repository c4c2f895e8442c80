#include "protocol/base/yaml_syntax.h"

#include <string.h>

#define NO_BREAK_SPACE "\xC2\xA0"

int yaml_line_of_offset(const struct yaml_text *text, size_t offset)
{
    int line = 1;

    for (size_t at = 0; at < offset && at < text->length; at++)
        line += text->bytes[at] == '\n';
    return line;
}

static size_t offset_of_line(const struct yaml_text *text, int line)
{
    size_t at = 0;

    while (line > 1 && at < text->length)
        line -= text->bytes[at++] == '\n';
    return at;
}

/* One that follows a key shows as a fault only on the next line. 0 if neither line has one. */
static int line_of_no_break_space(const struct yaml_text *text, int line)
{
    size_t start = offset_of_line(text, line - 1);
    const char *found = memmem(text->bytes + start, offset_of_line(text, line + 1) - start,
                               ":" NO_BREAK_SPACE, strlen(":" NO_BREAK_SPACE));

    return found ? yaml_line_of_offset(text, (size_t)(found - text->bytes)) : 0;
}

static bool is_indented_with_tab(const struct yaml_text *text, int line)
{
    size_t at = offset_of_line(text, line);

    while (at < text->length && text->bytes[at] == ' ')
        at++;
    return at < text->length && text->bytes[at] == '\t';
}

static const char *remedy_for(const char *problem)
{
    if (strstr(problem, "mapping values are not allowed"))
        return "; check the indentation, and put a value that contains \": \" in quotes";
    if (strstr(problem, "cannot start any token") || strstr(problem, "alphabetic or numeric"))
        return "; put the value in quotes";
    if (strstr(problem, "expected key") || strstr(problem, "expected '-'"))
        return "; check the indentation";
    if (strstr(problem, "expected ':'"))
        return "; write a setting as \"key: value\"";
    return "";
}

bool yaml_explain_syntax(const yaml_parser_t *parser, const struct yaml_text *text, int *line,
                         struct error *error)
{
    /* Only a failed allocation leaves the problem unnamed. */
    const char *problem = allocated((char *)parser->problem);

    if (parser->error == YAML_READER_ERROR) {
        *line = yaml_line_of_offset(text, parser->problem_offset);
        return error_set(error, "%s; save the file as UTF-8 text", problem);
    }
    *line = (int)parser->problem_mark.line + 1;
    if (is_indented_with_tab(text, *line))
        return error_set(error, "a tab indents this line; YAML needs spaces");
    int pasted_line = line_of_no_break_space(text, *line);
    if (pasted_line) {
        *line = pasted_line;
        return error_set(error, "a no-break space follows the colon; type a plain one");
    }
    if (!parser->context)
        return error_set(error, "%s%s", problem, remedy_for(problem));
    return error_set(error, "%s %s that starts on line %zu%s", problem, parser->context,
                     parser->context_mark.line + 1, remedy_for(problem));
}
