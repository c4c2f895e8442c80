#include "protocol/base/yaml.h"

#include <search.h>
#include <string.h>
#include <yaml.h>

#include "protocol/base/text.h"

#define NO_BREAK_SPACE "\xC2\xA0"
#define NO_BREAK_AFTER_COLON "a no-break space follows the colon; type a plain one"

struct yaml_text {
    const char *bytes;
    size_t length;
};

/* From 1. */
static int yaml_line_of_offset(const struct yaml_text *text, size_t offset)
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

/* After any spaces. */
static bool line_starts_with(const struct yaml_text *text, int line, const char *start)
{
    size_t at = offset_of_line(text, line);

    while (at < text->length && text->bytes[at] == ' ')
        at++;
    return strlen(start) <= text->length - at &&
           memcmp(text->bytes + at, start, strlen(start)) == 0;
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

/* For a parser that has failed on `text`: where the fault is, and what its author should do. Sets
 * both, and is false. */
static bool yaml_explain_syntax(const yaml_parser_t *parser, const struct yaml_text *text,
                                int *line, struct error *error)
{
    /* Only a failed allocation leaves the problem unnamed. */
    const char *problem = allocated((char *)parser->problem);

    if (parser->error == YAML_READER_ERROR) {
        *line = yaml_line_of_offset(text, parser->problem_offset);
        return error_set(error, "%s; save the file as UTF-8 text", problem);
    }
    *line = (int)parser->problem_mark.line + 1;
    if (line_starts_with(text, *line, "\t"))
        return error_set(error, "a tab indents this line; YAML needs spaces");
    if (line_starts_with(text, *line, "```"))
        return error_set(error,
                         "this line is a Markdown fence, and no part of the YAML; remove it");
    int pasted_line = line_of_no_break_space(text, *line);
    if (pasted_line) {
        *line = pasted_line;
        return error_set(error, NO_BREAK_AFTER_COLON);
    }
    if (!parser->context)
        return error_set(error, "%s%s", problem, remedy_for(problem));
    return error_set(error, "%s %s that starts on line %zu%s", problem, parser->context,
                     parser->context_mark.line + 1, remedy_for(problem));
}

/* Built from libyaml's events, not its documents, so that the limits hold while it reads. */

/* A few aliases of a long text could fill memory without coming near the limit on nodes. */
#define MAX_TEXT_BYTES (16 * MIB)

struct anchor {
    char *name;
    bool complete;
    bool is_used;
    struct yaml_value value; /* borrows its text and children from the tree */
};

struct yaml_reader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct yaml_text text;
    void *anchors; /* a search tree */
    size_t nodes;
    size_t text_bytes;
    int line; /* of the event, or of the fault */
    int last_scalar_line;
    struct error *error;
};

static bool advance(struct yaml_reader *reader)
{
    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(&reader->parser, &reader->event))
        return yaml_explain_syntax(&reader->parser, &reader->text, &reader->line, reader->error);
    reader->line = (int)reader->event.start_mark.line + 1;
    return true;
}

static bool count_node(struct yaml_reader *reader, int depth)
{
    if (depth > YAML_MAX_DEPTH)
        return error_set(reader->error, "it is nested more than %d levels deep", YAML_MAX_DEPTH);
    if (++reader->nodes > YAML_MAX_NODES)
        return error_set(reader->error, "it has more than %d values, counting those of its aliases",
                         YAML_MAX_NODES);
    return true;
}

static bool copy_text(struct yaml_reader *reader, const char *text, char **copy)
{
    reader->text_bytes += text ? strlen(text) : 0;
    if (reader->text_bytes > MAX_TEXT_BYTES)
        return error_set(reader->error,
                         "it has more than %d MiB of text, counting that of its aliases",
                         (int)(MAX_TEXT_BYTES / MIB));
    *copy = xstrdup(text);
    return true;
}

static struct yaml_value *add_child(struct yaml_value *parent)
{
    /* The room doubles whenever the count reaches a power of two, so no capacity is kept. */
    if ((parent->count & (parent->count - 1)) == 0)
        parent->children = xreallocarray(parent->children, parent->count ? parent->count * 2 : 1,
                                         sizeof *parent->children);
    parent->children[parent->count] = (struct yaml_value){0};
    return &parent->children[parent->count++];
}

static void clear_value(struct yaml_value *value)
{
    for (size_t i = 0; i < value->count; i++)
        clear_value(&value->children[i]);
    free(value->children);
    free(value->key);
    free(value->text);
    free(value->unused_anchor);
}

static int compare_anchors(const void *a, const void *b)
{
    return strcmp(((const struct anchor *)a)->name, ((const struct anchor *)b)->name);
}

static void free_anchor(void *anchor)
{
    free(((struct anchor *)anchor)->name);
    free(anchor);
}

static struct anchor *find_anchor(struct yaml_reader *reader, const yaml_char_t *name)
{
    struct anchor wanted = {.name = (char *)name};
    struct anchor **found = tfind(&wanted, &reader->anchors, compare_anchors);

    return found ? *found : NULL;
}

/* The anchor that the current event defines, if any. A name may be defined again. */
static struct anchor *open_anchor(struct yaml_reader *reader)
{
    const yaml_event_t *event = &reader->event;
    const yaml_char_t *name = event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                              : event->type == YAML_MAPPING_START_EVENT
                                  ? event->data.mapping_start.anchor
                                  : event->data.sequence_start.anchor;
    if (!name)
        return NULL;

    struct anchor *anchor = find_anchor(reader, name);
    if (!anchor) {
        anchor = xcalloc(1, sizeof *anchor);
        anchor->name = xstrdup((const char *)name);
        allocated(tsearch(anchor, &reader->anchors, compare_anchors));
    }
    anchor->complete = false;
    return anchor;
}

static bool copy_value(struct yaml_reader *reader, const struct yaml_value *original, int depth,
                       struct yaml_value *copy)
{
    copy->kind = original->kind;
    copy->plain = original->plain;
    if (!count_node(reader, depth) || !copy_text(reader, original->text, &copy->text))
        return false;
    for (size_t i = 0; i < original->count; i++) {
        const struct yaml_value *child = &original->children[i];
        struct yaml_value *twin = add_child(copy);

        twin->line = child->line;
        if (!copy_text(reader, child->key, &twin->key) ||
            !copy_value(reader, child, depth + 1, twin))
            return false;
    }
    return true;
}

static bool read_alias(struct yaml_reader *reader, int depth, struct yaml_value *value)
{
    const yaml_char_t *name = reader->event.data.alias.anchor;
    struct anchor *anchor = find_anchor(reader, name);

    if (!anchor) /* not named, since it may be a password that starts with a star */
        return error_set(
            reader->error,
            "this alias has no anchor before it; put a value that starts with * in quotes");
    if (!anchor->complete)
        return error_set(reader->error, "the alias *%s is inside the value that it names", name);
    anchor->is_used = true;
    return copy_value(reader, &anchor->value, depth, value);
}

/* Text that was copied from a web page can have these, and YAML takes them for letters. */
static bool check_spaces(struct yaml_reader *reader, const char *plain_text)
{
    const char *colon = plain_text + strcspn(plain_text, ": ");
    bool is_indented = strstr(plain_text, NO_BREAK_SPACE) == plain_text;

    if (reader->last_scalar_line == reader->line ||
        (!is_indented && strstr(colon, ":" NO_BREAK_SPACE) != colon))
        return true;
    return error_set(reader->error, is_indented
                                        ? "a no-break space indents this line; type plain ones"
                                        : NO_BREAK_AFTER_COLON);
}

static bool read_scalar(struct yaml_reader *reader, struct yaml_value *value)
{
    const yaml_event_t *event = &reader->event;
    const char *text = (const char *)event->data.scalar.value;
    const char *tag = (const char *)event->data.scalar.tag;

    if (strlen(text) != event->data.scalar.length)
        return error_set(reader->error, "a text contains a NUL character");
    /* A password such as !abc or &abc would otherwise pass for one that was left out. */
    if (event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !*text &&
        (tag || event->data.scalar.anchor))
        return error_set(reader->error, "put a value that starts with ! or & in quotes");
    if (event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !check_spaces(reader, text))
        return false;
    reader->last_scalar_line = reader->line;
    value->kind = YAML_KIND_SCALAR;
    value->plain =
        event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !text_equal(tag, YAML_STR_TAG);
    if (value->plain)
        value->unused_anchor = xstrdup((const char *)event->data.scalar.anchor);
    return copy_text(reader, text, &value->text);
}

static bool read_value(struct yaml_reader *reader, int depth, struct yaml_value *value);

static bool read_list(struct yaml_reader *reader, int depth, struct yaml_value *list)
{
    list->kind = YAML_KIND_LIST;
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!read_value(reader, depth + 1, add_child(list)))
            return false;
    }
    return false;
}

static bool read_member(struct yaml_reader *reader, int depth, struct yaml_value *member)
{
    struct yaml_value key = {0};
    bool ok = read_value(reader, depth, &key);

    if (!ok || key.kind != YAML_KIND_SCALAR) {
        clear_value(&key);
        return ok && error_set(reader->error, "a key must be a text, not a list or a map");
    }
    member->key = key.text;
    free(key.unused_anchor);
    ok = advance(reader) && read_value(reader, depth, member);
    member->line = key.line;
    return ok;
}

static int compare_members(const void *a, const void *b)
{
    const struct yaml_value *first = a;
    const struct yaml_value *second = b;
    int order = strcmp(first->key, second->key);

    return order ? order : first->line - second->line;
}

static bool check_keys_differ(struct yaml_reader *reader, const struct yaml_value *map)
{
    if (map->count < 2)
        return true;

    struct yaml_value *sorted = xcalloc(map->count, sizeof *sorted);
    bool ok = true;

    memcpy(sorted, map->children, map->count * sizeof *sorted);
    qsort(sorted, map->count, sizeof *sorted, compare_members);
    for (size_t i = 1; ok && i < map->count; i++) {
        if (strcmp(sorted[i - 1].key, sorted[i].key) == 0) {
            reader->line = sorted[i].line;
            ok = error_set(reader->error, "the key \"%s\" is already on line %d; keep one of them",
                           sorted[i].key, sorted[i - 1].line);
        }
    }
    free(sorted);
    return ok;
}

static bool read_map(struct yaml_reader *reader, int depth, struct yaml_value *map)
{
    map->kind = YAML_KIND_MAP;
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return check_keys_differ(reader, map);
        if (!read_member(reader, depth + 1, add_child(map)))
            return false;
    }
    return false;
}

/* YAML would read the password "!abc def" as "def". The tag is not named, for the same reason. */
static bool check_tag(struct yaml_reader *reader)
{
    static const struct {
        yaml_event_type_t type;
        const char *tag;
    } known[] = {
        {YAML_SCALAR_EVENT, YAML_STR_TAG},        {YAML_SCALAR_EVENT, YAML_INT_TAG},
        {YAML_SCALAR_EVENT, YAML_FLOAT_TAG},      {YAML_SCALAR_EVENT, YAML_BOOL_TAG},
        {YAML_SCALAR_EVENT, YAML_NULL_TAG},       {YAML_SCALAR_EVENT, YAML_TIMESTAMP_TAG},
        {YAML_MAPPING_START_EVENT, YAML_MAP_TAG}, {YAML_SEQUENCE_START_EVENT, YAML_SEQ_TAG},
    };
    const yaml_event_t *event = &reader->event;
    const yaml_char_t *tag = event->type == YAML_SCALAR_EVENT ? event->data.scalar.tag
                             : event->type == YAML_MAPPING_START_EVENT
                                 ? event->data.mapping_start.tag
                                 : event->data.sequence_start.tag;

    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].type == event->type && text_equal(known[i].tag, (const char *)tag))
            return true;
    return !tag || error_set(reader->error,
                             "this tag is not known; put a value that starts with ! in quotes");
}

/* Reads from the current event to the value's last. A failure leaves `value` fit to clear. */
static bool read_value(struct yaml_reader *reader, int depth, struct yaml_value *value)
{
    yaml_event_type_t type = reader->event.type;

    value->line = reader->line;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth, value);
    if (!count_node(reader, depth) || !check_tag(reader))
        return false;

    struct anchor *anchor = open_anchor(reader);
    bool ok = type == YAML_SCALAR_EVENT          ? read_scalar(reader, value)
              : type == YAML_MAPPING_START_EVENT ? read_map(reader, depth, value)
                                                 : read_list(reader, depth, value);
    /* If it is complete already, a child has defined the name again, and the later one counts. */
    if (anchor && !anchor->complete) {
        anchor->value = *value;
        anchor->complete = true;
    }
    return ok;
}

/* Passes the start of the stream or the end of a document: what follows either is a document or
 * the end of the stream. */
static bool advance_past_boundary(struct yaml_reader *reader)
{
    if (!advance(reader))
        return false;
    return advance(reader);
}

static bool read_document(struct yaml_reader *reader, struct yaml_value *root)
{
    const char *nul = memchr(reader->text.bytes, '\0', reader->text.length);

    if (nul) {
        reader->line = yaml_line_of_offset(&reader->text, (size_t)(nul - reader->text.bytes));
        return error_set(reader->error, "it has a NUL byte; save the file as UTF-8, not UTF-16");
    }
    if (!advance_past_boundary(reader))
        return false;
    if (reader->event.type == YAML_STREAM_END_EVENT) {
        *root = (struct yaml_value){.line = 1, .text = xstrdup(""), .plain = true};
        return true;
    }
    if (!advance(reader) || !read_value(reader, 1, root) || !advance_past_boundary(reader))
        return false;
    return reader->event.type == YAML_STREAM_END_EVENT ||
           error_set(reader->error, "a second document starts here; remove the \"---\"");
}

static void forget_used_anchors(struct yaml_reader *reader, struct yaml_value *value)
{
    const struct anchor *anchor =
        value->unused_anchor ? find_anchor(reader, (yaml_char_t *)value->unused_anchor) : NULL;

    if (anchor && anchor->is_used)
        text_replace(&value->unused_anchor, NULL);
    for (size_t i = 0; i < value->count; i++)
        forget_used_anchors(reader, &value->children[i]);
}

struct yaml_value *yaml_read(const char *bytes, size_t length, int *line, struct error *error)
{
    struct yaml_reader reader = {.text = {length ? bytes : "", length}, .error = error};
    struct yaml_value *root = xcalloc(1, sizeof *root);

    if (!yaml_parser_initialize(&reader.parser))
        allocated(NULL);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.text.bytes, length);
    if (read_document(&reader, root)) {
        forget_used_anchors(&reader, root);
    } else {
        *line = reader.line;
        yaml_value_free(root);
        root = NULL;
    }
    tdestroy(reader.anchors, free_anchor);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}

void yaml_value_free(struct yaml_value *root)
{
    if (root)
        clear_value(root);
    free(root);
}

const struct yaml_value *yaml_member(const struct yaml_value *map, const char *key)
{
    for (size_t i = 0; map && map->kind == YAML_KIND_MAP && i < map->count; i++)
        if (strcmp(map->children[i].key, key) == 0)
            return &map->children[i];
    return NULL;
}

bool yaml_is_null(const struct yaml_value *value)
{
    static const char *const spellings[] = {"", "~", "null", "Null", "NULL"};

    for (size_t i = 0; value->plain && i < COUNT_OF(spellings); i++)
        if (strcmp(value->text, spellings[i]) == 0)
            return true;
    return false;
}
