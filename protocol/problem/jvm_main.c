/* Comments and literals are blanked in a copy of the source. A scan of that copy enters the bodies
 * of types, skips all other brackets, and notes each `main`. The source is then changed in three
 * ways: its package line is blanked, so is a `public` that would tie it to another file's name, and
 * a `main` that calls the participant's is added to the end of a line. */
#include "protocol/problem/jvm_main.h"

#include <ctype.h>
#include <string.h>

#include "protocol/base/text.h"

/* Past these a type is not entered, a string is not followed, or a package is kept. */
#define MAX_NESTING 16
#define MAX_NAME_BYTES 255

#define TRIPLE_QUOTE "\"\"\""

struct jvm_token {
    const char *text;
    size_t length; /* 0 at the end of the code */
};

/* Which of several `main`s is meant. */
enum rank {
    RANK_NONE,
    RANK_ANY_TYPE,
    RANK_PUBLIC_TYPE,
    RANK_STARTED, /* where the judge looks for it */
};

/* A type whose body is being scanned, or the file. */
struct scope {
    const char *path; /* as in Outer.Inner; empty for the file */
    int depth;
    enum rank rank;
    bool is_interface;
    bool is_object;
};

/* What has been read of a member so far. */
struct declaration {
    struct jvm_token public_word, keyword, name;
    bool is_static;
};

struct jvm_scan {
    struct buffer *source;
    bool is_kotlin;
    char *started_class; /* in Java */
    char *code;
    const char *at;
    bool has_package;
    bool gave_up; /* the compiler must say what this source means */

    enum rank rank;     /* of the best `main` */
    char *owner;        /* its type's path */
    char *rival;        /* that of another with the same rank, or NULL */
    bool has_parameter; /* the best one has */

    const char *started_class_end; /* its closing brace, if there is such a class */
    const char *last_type_end;
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *end_of_prose(const char *at, bool is_kotlin, int depth);

/* Only Kotlin's comments nest. */
static const char *end_of_block_comment(const char *at, bool is_kotlin)
{
    size_t open = 1;

    for (at += 2; *at && open > 0;) {
        bool closes = starts_with(at, "*/"), opens = is_kotlin && starts_with(at, "/*");

        open = open + opens - closes;
        at += closes || opens ? 2 : 1;
    }
    return at;
}

/* Of the code in a Kotlin string, which starts at a brace and may hold strings. */
static const char *end_of_template(const char *at, int depth)
{
    size_t open = 0;

    do {
        const char *end = end_of_prose(at, true, depth + 1);

        open = open + (*at == '{') - (*at == '}');
        at = end > at ? end : at + 1;
    } while (*at && open > 0);
    return at;
}

static const char *end_of_literal(const char *at, bool is_kotlin, int depth)
{
    bool is_block = starts_with(at, TRIPLE_QUOTE);
    const char *quote = is_block ? TRIPLE_QUOTE : *at == '"' ? "\"" : "'";
    bool is_raw = is_block && is_kotlin;

    for (at += strlen(quote); *at && (is_block || *at != '\n');) {
        if (starts_with(at, quote))
            return at + (is_raw ? strspn(at, "\"") : strlen(quote));
        if (is_kotlin && depth < MAX_NESTING && starts_with(at, "${"))
            at = end_of_template(at + 1, depth);
        else
            at += *at == '\\' && at[1] && !is_raw ? 2 : 1;
    }
    return at;
}

/* `at` itself, if no comment or literal starts there. */
static const char *end_of_prose(const char *at, bool is_kotlin, int depth)
{
    if (starts_with(at, "//"))
        return at + strcspn(at, "\r\n");
    if (starts_with(at, "/*"))
        return end_of_block_comment(at, is_kotlin);
    return *at == '"' || *at == '\'' ? end_of_literal(at, is_kotlin, depth) : at;
}

/* Each byte of the copy is where it is in the source. */
static char *new_bare_copy(const struct buffer *source, bool is_kotlin)
{
    char *code = xcalloc(source->length + 1, 1);

    for (size_t i = 0; i < source->length; i++)
        code[i] = (char)(source->data[i] ? source->data[i] : ' ');
    for (char *at = code; *at;) {
        size_t length = (size_t)(end_of_prose(at, is_kotlin, 0) - at);

        memset(at, ' ', length);
        at += length ? length : 1;
    }
    return code;
}

static bool is_in_word(char byte)
{
    return !isascii(byte) || isalnum((unsigned char)byte) || byte == '_' || byte == '$';
}

/* A word, or any other single byte. */
static struct jvm_token next_token(struct jvm_scan *scan)
{
    const char *start = scan->at + strspn(scan->at, " \t\f\r\n"), *end = start;

    while (is_in_word(*end))
        end++;
    scan->at = end == start && *end ? end + 1 : end;
    return (struct jvm_token){start, (size_t)(scan->at - start)};
}

static bool is(struct jvm_token token, const char *text)
{
    return token.text && token.length == strlen(text) && starts_with(token.text, text);
}

static bool holds(struct jvm_token token, const char *text)
{
    return memmem(token.text, token.length, text, strlen(text));
}

/* Goes past the partner of the bracket that was just read, and returns what is between them. */
static struct jvm_token skip_brackets(struct jvm_scan *scan)
{
    const char *start = scan->at;
    size_t open = 1;

    for (; *scan->at && open > 0; scan->at++)
        open = open + !!strchr("({", *scan->at) - !!strchr(")}", *scan->at);
    scan->gave_up |= open > 0;
    return (struct jvm_token){start, (size_t)(scan->at - start)};
}

static void blank_in_source(const struct jvm_scan *scan, struct jvm_token part)
{
    char *bytes = scan->source->data + (part.text - scan->code);

    for (size_t i = 0; i < part.length; i++)
        if (!isspace((unsigned char)part.text[i]))
            bytes[i] = ' ';
}

/* Whether the code goes on to name something of this package in full. */
static bool uses_package(const char *code, struct jvm_token name)
{
    char *prefix = xasprintf("%.*s.", (int)name.length, name.text);
    bool uses = false;

    for (const char *at = code; !uses && (at = strstr(at, prefix)); at++) {
        char after = at[name.length + 1];

        uses =
            !is_in_word(at[-1]) && at[-1] != '.' && (isupper((unsigned char)after) || after == '*');
    }
    free(prefix);
    return uses;
}

static void drop_package(struct jvm_scan *scan, struct jvm_token keyword)
{
    struct jvm_token name = next_token(scan);

    while (is_in_word(*scan->at) || *scan->at == '.' || *scan->at == '`')
        scan->at++;
    name.length = (size_t)(scan->at - name.text);

    const char *end = scan->at + strspn(scan->at, " \t\f\r\n");
    if (*end == ';')
        scan->at = end + 1;
    else if (!scan->is_kotlin)
        return;
    if (name.length <= MAX_NAME_BYTES && !uses_package(scan->at, name))
        blank_in_source(scan, (struct jvm_token){keyword.text, (size_t)(scan->at - keyword.text)});
}

static bool can_start(const struct jvm_scan *scan, const struct scope *scope,
                      const struct declaration *member, struct jvm_token parameters)
{
    bool takes_strings = holds(parameters, "String") && !holds(parameters, ",");

    if (scan->is_kotlin)
        return (scope->depth == 0 || scope->is_object) &&
               (takes_strings || !holds(parameters, ":"));
    return member->is_static && (member->public_word.length || scope->is_interface) &&
           takes_strings && (holds(parameters, "[") || holds(parameters, "..."));
}

static void note_main(struct jvm_scan *scan, const struct scope *scope,
                      const struct declaration *member, struct jvm_token parameters)
{
    /* Recent versions of Java put a file without a class into one of its own name. */
    scan->gave_up |= !scan->is_kotlin && scope->depth == 0;
    if (!can_start(scan, scope, member, parameters) || scope->rank < scan->rank)
        return;
    if (scope->rank > scan->rank) {
        scan->rank = scope->rank;
        scan->has_parameter = holds(parameters, "String");
        text_replace(&scan->owner, scope->path);
        text_replace(&scan->rival, NULL);
    } else if (!text_equal(scan->owner, scope->path)) {
        text_replace(&scan->rival, scope->path);
    }
}

static void scan_members(struct jvm_scan *scan, const struct scope *scope);

static void scan_type(struct jvm_scan *scan, const struct scope *outer,
                      const struct declaration *type)
{
    bool is_outermost = !scan->is_kotlin && outer->depth == 0;
    bool is_started = is_outermost && is(type->name, scan->started_class);
    char *path = xasprintf("%s%s%.*s", outer->path, *outer->path && type->name.length ? "." : "",
                           (int)type->name.length, type->name.text ? type->name.text : "");
    struct scope scope = {.path = path,
                          .depth = outer->depth + 1,
                          .rank = is_started ? RANK_STARTED : RANK_ANY_TYPE,
                          .is_interface = is(type->keyword, "interface"),
                          .is_object = is(type->keyword, "object")};

    if (is_outermost && !is_started && type->public_word.length) {
        scope.rank = RANK_PUBLIC_TYPE;
        blank_in_source(scan, type->public_word);
    }
    scan_members(scan, &scope);
    if (is_started)
        scan->started_class_end = scan->at - 1;
    scan->last_type_end = scan->at;
    free(path);
}

static bool is_type_keyword(const struct jvm_scan *scan, struct jvm_token word)
{
    return is(word, "class") || is(word, "interface") ||
           (scan->is_kotlin ? is(word, "object") : is(word, "enum") || is(word, "record"));
}

/* Kotlin needs no semicolon, and its classes no body. */
static bool starts_kotlin_member(struct jvm_token word)
{
    return is(word, "fun") || is(word, "val") || is(word, "var") || is(word, "init");
}

static void take_word(const struct jvm_scan *scan, struct declaration *member,
                      struct jvm_token word, struct jvm_token before)
{
    if (member->keyword.length && before.text == member->keyword.text) {
        member->name = word;
    } else if (is_type_keyword(scan, word) && !is(before, ".") && !is(before, ":")) {
        member->keyword = word;
        member->name = (struct jvm_token){0};
    } else if (is(word, "public")) {
        member->public_word = word;
    } else if (is(word, "static")) {
        member->is_static = true;
    } else if (scan->is_kotlin && starts_kotlin_member(word)) {
        *member = (struct declaration){0};
    }
}

/* Goes past the scope's closing brace. */
static void scan_members(struct jvm_scan *scan, const struct scope *scope)
{
    struct declaration member = {0};
    struct jvm_token token, last = {0}, earlier = {0};

    for (; (token = next_token(scan)).length && !is(token, "}"); earlier = last, last = token) {
        if (is(token, "(")) {
            struct jvm_token parameters = skip_brackets(scan);

            if (is(last, "main") && is(earlier, scan->is_kotlin ? "fun" : "void"))
                note_main(scan, scope, &member, parameters);
        } else if (is(token, "{")) {
            bool is_type = member.name.length || is(earlier, "companion");

            if (is_type && scope->depth < MAX_NESTING && member.name.length <= MAX_NAME_BYTES)
                scan_type(scan, scope, &member);
            else
                skip_brackets(scan);
        } else if (is(token, "package") && scope->depth == 0 && !scan->has_package) {
            scan->has_package = true;
            drop_package(scan, token);
        } else if (is_in_word(*token.text)) {
            take_word(scan, &member, token, last);
        }
        if (is(token, "{") || is(token, ";"))
            member = (struct declaration){0};
    }
    scan->gave_up |= is(token, "}") == (scope->depth == 0);
}

static void insert(const struct jvm_scan *scan, const char *place, const char *text)
{
    struct buffer *source = scan->source, changed = {0};
    size_t offset = (size_t)(place - scan->code);

    buffer_add(&changed, source->data, offset);
    buffer_add_text(&changed, text);
    buffer_add(&changed, source->data + offset, source->length - offset);
    buffer_clear(source);
    *source = changed;
}

/* The first semicolon ends the constants of an enum. */
static void add_java_main(const struct jvm_scan *scan)
{
    char *method = xasprintf("; public static void main(java.lang.String[] $arguments) "
                             "throws java.lang.Throwable { %s.main($arguments); }",
                             scan->owner);
    char *class = xasprintf(" class %s {%s}", scan->started_class, method);

    if (scan->started_class_end)
        insert(scan, scan->started_class_end, method);
    else
        insert(scan, scan->last_type_end, class);
    free(class);
    free(method);
}

static void add_kotlin_main(const struct jvm_scan *scan)
{
    buffer_printf(scan->source, "\nfun main(arguments: Array<String>) { %s.main(%s) }\n",
                  scan->owner, scan->has_parameter ? "arguments" : "");
}

static char *conclude(const struct jvm_scan *scan)
{
    if (scan->gave_up || scan->rank == RANK_STARTED)
        return NULL;
    if (scan->rank == RANK_NONE)
        return xasprintf("The source has no `main` to start. It needs `%s`.\n",
                         scan->is_kotlin ? "fun main()" : "public static void main(String[] args)");
    if (scan->rival)
        return xasprintf("The source has more than one `main`, in %s and in %s. Keep only one.\n",
                         scan->owner, scan->rival);
    if (scan->is_kotlin)
        add_kotlin_main(scan);
    else
        add_java_main(scan);
    return NULL;
}

static char *settle(struct jvm_scan scan)
{
    scan.at = scan.code = new_bare_copy(scan.source, scan.is_kotlin);
    scan_members(&scan, &(struct scope){.path = "", .rank = RANK_STARTED});
    char *refusal = conclude(&scan);

    free(scan.started_class);
    free(scan.code);
    free(scan.owner);
    free(scan.rival);
    return refusal;
}

char *jvm_main_settle_java(struct buffer *source, const char *file_name)
{
    return settle((struct jvm_scan){.source = source,
                                    .started_class = xstrndup(file_name, strcspn(file_name, "."))});
}

char *jvm_main_settle_kotlin(struct buffer *source)
{
    return settle((struct jvm_scan){.source = source, .is_kotlin = true});
}
