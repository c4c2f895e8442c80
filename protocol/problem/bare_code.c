/* This is no lexer, on purpose: to refuse the same sources it must make the official Runner's
 * mistakes. A literal runs across lines, so 1'000 opens one, and a comment's two stars may be one.
 */
#include "protocol/problem/bare_code.h"

#include <string.h>

#include "protocol/base/text.h"

static const char *end_of_block_comment(const char *at)
{
    for (at++; *at; at++)
        if (at[0] == '*' && at[1] == '/')
            return at + 2;
    return at;
}

static bool is_tripled(const char *at)
{
    return at[1] == at[0] && at[2] == at[0];
}

static const char *end_of_literal(const char *at, bool python)
{
    char quote = *at;
    size_t quotes = python && is_tripled(at) ? 3 : 1;

    for (at += quotes; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == quote && (quotes == 1 || is_tripled(at)))
            return at + quotes;
    }
    return at;
}

/* `at` itself, if no comment or literal starts there. */
static const char *end_of_prose(const char *at, bool python)
{
    if (python ? at[0] == '#' : at[0] == '/' && at[1] == '/')
        return strchrnul(at, '\n');
    if (!python && at[0] == '/' && at[1] == '*')
        return end_of_block_comment(at);
    return *at == '"' || *at == '\'' ? end_of_literal(at, python) : at;
}

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xC0U) != 0x80;
}

char *bare_code(const char *source, size_t length, bool python)
{
    char *code = text_clean(source, length, SIZE_MAX);
    char *kept = code;

    for (const char *at = code; *at;) {
        const char *end = end_of_prose(at, python);

        if (end == at)
            *kept++ = *at++;
        for (; at < end; at++)
            if (starts_character(*at))
                *kept++ = *at == '\n' ? '\n' : ' ';
    }
    *kept = '\0';
    return code;
}
