/* Compares the output on standard input with the answer, token by token. Its arguments are the
 * answer's path, whether to ignore letter case, the absolute and the relative tolerance (negative
 * for none), and which differences in white space count. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum counted_spacing {
    NO_SPACING,
    LINE_BREAKS,
    ALL_BUT_AT_LINE_ENDS,
    ALL_BUT_AT_THE_END,
    ALL_SPACING
};

/* White space, or a token. */
struct stretch {
    char *text;
    size_t length, capacity;
};

static void read_stretch(FILE *file, int of_space, struct stretch *stretch)
{
    for (stretch->length = 0;; stretch->length++) {
        int byte = getc(file);

        if (stretch->length == stretch->capacity) {
            stretch->capacity = stretch->capacity * 2 + 64;
            char *larger = (char *)realloc(stretch->text, stretch->capacity);

            if (!larger)
                abort();
            stretch->text = larger;
        }
        if (byte == EOF || !isspace(byte) != !of_space) {
            ungetc(byte, file);
            stretch->text[stretch->length] = '\0';
            return;
        }
        stretch->text[stretch->length] = (char)byte;
    }
}

static int is_number(const struct stretch *token, double *number)
{
    char *end;

    *number = strtod(token->text, &end);
    return token->length && strspn(token->text, "0123456789+-.eE") == token->length && !*end &&
           __builtin_isfinite(*number);
}

static int tokens_match(const struct stretch *got, const struct stretch *wanted, int ignores_case,
                        double absolute, double relative)
{
    double value, expected;

    if (absolute >= 0 && is_number(wanted, &expected))
        return is_number(got, &value) &&
               (__builtin_fabs(value - expected) <= absolute ||
                __builtin_fabs(value - expected) <= relative * __builtin_fabs(expected));
    for (size_t i = 0; i < got->length && i < wanted->length; i++) {
        int a = (unsigned char)got->text[i], b = (unsigned char)wanted->text[i];

        if (ignores_case ? tolower(a) != tolower(b) : a != b)
            return 0;
    }
    return got->length == wanted->length;
}

/* Counts the line breaks, and moves past the last of them. */
static size_t skip_lines(const char **space)
{
    size_t count = 0;

    for (const char *end; (end = strchr(*space, '\n')); *space = end + 1)
        count++;
    return count;
}

static int spaces_match(const char *got, const char *wanted, long spacing, int is_first,
                        int is_last)
{
    if (spacing == NO_SPACING || (is_last && spacing != ALL_SPACING))
        return 1;
    if (spacing == LINE_BREAKS)
        return is_first || !skip_lines(&got) == !skip_lines(&wanted);
    if (spacing == ALL_BUT_AT_LINE_ENDS && skip_lines(&got) != skip_lines(&wanted))
        return 0;
    return strcmp(got, wanted) == 0;
}

int main(int count, char **arguments)
{
    static struct stretch got, wanted, got_space, wanted_space;
    FILE *answer = count == 6 ? fopen(arguments[1], "r") : NULL;

    if (!answer)
        return 2;
    int ignores_case = arguments[2][0] == '1';
    double absolute = strtod(arguments[3], NULL), relative = strtod(arguments[4], NULL);
    long spacing = strtol(arguments[5], NULL, 10);

    for (long token = 1; token == 1 || wanted.length; token++) {
        read_stretch(stdin, 1, &got_space);
        read_stretch(answer, 1, &wanted_space);
        read_stretch(stdin, 0, &got);
        read_stretch(answer, 0, &wanted);
        if (!tokens_match(&got, &wanted, ignores_case, absolute, relative)) {
            printf(got.length ? "token %ld differs: got \"%.32s\"\n"
                              : "token %ld differs: got nothing%s\n",
                   token, got.text);
            return 1;
        }
        if (!spaces_match(got_space.text, wanted_space.text, spacing, token == 1, !wanted.length)) {
            printf("the white space before token %ld differs\n", token);
            return 1;
        }
    }
    return 0;
}
