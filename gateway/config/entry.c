#include "gateway/config/entry.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

#include "gateway/config/suggest.h"
#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

void config_problems_add(struct config_problems *problems, int line, const char *message,
                         const char *remedy)
{
    size_t at = problems->count++;

    /* The room doubles whenever the count reaches a power of two, so no capacity is kept. */
    if ((at & (at - 1)) == 0)
        problems->items = xreallocarray(problems->items, at * 2 + 1, sizeof *problems->items);
    for (; at > 0 && problems->items[at - 1].line > line; at--)
        problems->items[at] = problems->items[at - 1];
    problems->items[at] =
        (struct config_problem){line, text_one_line(message), text_one_line(remedy)};
}

void config_problems_clear(struct config_problems *problems)
{
    for (size_t i = 0; i < problems->count; i++) {
        free(problems->items[i].message);
        free(problems->items[i].remedy);
    }
    free(problems->items);
    *problems = (struct config_problems){0};
}

bool is_variable_name(const char *text)
{
    return text_is_made_of(text, TEXT_ALPHANUMERIC "_", SIZE_MAX) && !isdigit((unsigned char)*text);
}

/* `name` is what stood between the braces, and is cut where its default starts. */
static bool add_variable(struct buffer *expanded, char *name, struct error *error)
{
    char *fallback = strstr(name, ":-");

    if (fallback) {
        *fallback = '\0';
        fallback += strlen(":-");
    }
    if (!is_variable_name(name) || (fallback && strstr(fallback, "${")))
        return error_set(error, "has a ${…} that is neither ${NAME} nor ${NAME:-default}");

    const char *value = getenv(name);
    if (fallback && (!value || !*value))
        value = fallback;
    if (!value)
        return error_set(error, "uses the environment variable %s, which is not set", name);
    buffer_add_text(expanded, value);
    return true;
}

/* Adds the reference, escape or byte that `*rest` starts with, and moves past it. */
static bool add_next(struct buffer *expanded, const char **rest, struct error *error)
{
    const char *start = *rest;

    if (strncmp(start, "$${", 3) == 0) {
        buffer_add_text(expanded, "${");
        *rest += 3;
        return true;
    }
    if (strncmp(start, "${", 2) != 0) {
        buffer_add(expanded, (*rest)++, 1);
        return true;
    }

    const char *end = strchr(start, '}');
    if (!end)
        return error_set(error, "has a ${ that is never closed");
    char *reference = xstrndup(start + 2, (size_t)(end - start - 2));
    bool ok = add_variable(expanded, reference, error);
    free(reference);
    *rest = end + 1;
    return ok;
}

/* Replaces ${NAME} and ${NAME:-default} from the environment. $${ is a literal ${.
 * The caller frees the result. On failure it is NULL, and the error quotes nothing of the text,
 * which may be a secret, but a variable's name. */
static char *expand_variables(const char *text, struct error *error)
{
    struct buffer expanded = {0};

    while (*text) {
        if (!add_next(&expanded, &text, error)) {
            buffer_clear(&expanded);
            return NULL;
        }
    }
    return buffer_take(&expanded);
}

#define NAME_LENGTH 64

static struct config_entry descend(const struct config_entry *parent,
                                   const struct yaml_value *value)
{
    struct config_entry child = *parent;

    child.value = value;
    if (value)
        child.line = value->line;
    return child;
}

/* A key is shown up to a colon or an equals sign: in `{password:hunter2}` and `{TOKEN=abc}`, YAML
 * takes the secret for a part of the key. */
static void name_after_key(struct config_entry *entry, const char *key)
{
    size_t length = strlen(entry->name);
    size_t shown = strcspn(key, ":=");

    snprintf(entry->name + length, sizeof entry->name - length, "%s%.*s%s", length ? "." : "",
             (int)shown + (key[shown] != '\0'), key, key[shown] ? "…" : "");
}

struct config_entry entry_member(const struct config_entry *map, const char *key)
{
    struct config_entry member = descend(map, yaml_member(map->value, key));

    name_after_key(&member, key);
    return member;
}

struct config_entry entry_child(const struct config_entry *parent, size_t index)
{
    struct config_entry child = descend(parent, &parent->value->children[index]);
    size_t length = strlen(child.name);

    if (parent->value->kind == YAML_KIND_MAP)
        name_after_key(&child, child.value->key);
    else
        snprintf(child.name + length, sizeof child.name - length, "[%zu]", index);
    return child;
}

bool entry_is_given(const struct config_entry *entry)
{
    const struct yaml_value *value = entry->value;
    struct error ignored; /* entry_expand() will report it */

    if (!value || yaml_is_null(value))
        return false;
    if (value->kind != YAML_KIND_SCALAR || !strstr(value->text, ":-}"))
        return true;
    char *text = expand_variables(value->text, &ignored);
    bool given = !text_equal(text, "");
    free(text);
    return given;
}

void entry_report(const struct config_entry *entry, const char *remedy, const char *format, ...)
{
    struct error message;
    va_list arguments;

    va_start(arguments, format);
    error_vset(&message, format, arguments);
    va_end(arguments);
    error_write(&message, "%s %s", *entry->name ? entry->name : "the configuration", message.text);
    config_problems_add(entry->problems, entry->line, message.text, remedy);
}

bool entry_expect(const struct config_entry *entry, enum yaml_kind kind, const char *remedy)
{
    static const char *const kinds[] = {[YAML_KIND_SCALAR] = "a single value",
                                        [YAML_KIND_LIST] = "a list",
                                        [YAML_KIND_MAP] = "a map"};

    if (entry->value->kind != kind)
        return entry_reject(entry, remedy, "must be %s, not %s", kinds[kind],
                            kinds[entry->value->kind]);
    if (entry->value->count > ENTRY_MAX_CHILDREN)
        return entry_reject(entry, "remove some", "has more than %d items", ENTRY_MAX_CHILDREN);
    return true;
}

void entry_reject_unknown_keys(const struct config_entry *map, const struct string_list *known)
{
    for (size_t i = 0; map->value && i < map->value->count; i++) {
        struct config_entry member = entry_child(map, i);
        const char *key = member.value->key;

        if (!string_list_has(known, key))
            entry_report(&member, suggest_nearest(key, known).text, "is an unknown key");
    }
}

void entry_transcribe(const struct config_entry *entry, const char *text)
{
    /* Less its first part, since a backend may move up or down the list. */
    const char *name = strchr(entry->name, '.');

    if (entry->transcript && name && text)
        buffer_printf(entry->transcript, "%s %zu %s\n", name, strlen(text), text);
}

char *entry_expand(const struct config_entry *entry)
{
    struct error error;

    if (!entry_expect(entry, YAML_KIND_SCALAR,
                      "write one value, in quotes if it starts with [ or {"))
        return NULL;
    char *text = expand_variables(entry->value->text, &error);
    if (!text)
        entry_report(entry,
                     "set the variable, give a default as in ${NAME:-default}, or write $${ for "
                     "a literal ${",
                     "%s", error.text);
    entry_transcribe(entry, text);
    return text;
}

static bool check_text(const struct config_entry *entry, const char *text, size_t limit)
{
    if (text_is_blank(text))
        return entry_reject(entry, "give it a value", "is empty");
    if (u8_check((const uint8_t *)text, strlen(text)))
        return entry_reject(entry, "check the variables that it uses", "is not UTF-8");
    if (has_control_character(text, strlen(text)))
        return entry_reject(entry, "write it on one line, without tabs",
                            "has a line break or another control character");
    if (limit && text_utf16_length(text) > limit)
        return entry_reject(entry, "shorten it", "is longer than %zu characters", limit);
    return true;
}

char *entry_text(const struct config_entry *entry, size_t limit)
{
    char *text = entry_expand(entry);

    if (text && check_text(entry, text, limit))
        return text;
    free(text);
    return NULL;
}

/* Taken as written, ~/state would be a new folder beside the file, with a new key in it. */
static bool is_for_a_shell(const char *path)
{
    return (path[0] == '~' && (path[1] == '/' || path[1] == '\0')) ||
           (path[0] == '$' && isalpha((unsigned char)path[1]));
}

char *entry_path(const struct config_entry *entry)
{
    char *text = entry_text(entry, 0);
    char *path = NULL;

    if (!text || *text == '/')
        return text;
    if (is_for_a_shell(text))
        entry_report(entry, "write ${HOME}/… with braces, or ./ before a name that starts so",
                     "starts with %c, which only a shell expands", *text);
    else
        path = path_within(entry->folder, text);
    free(text);
    return path;
}

bool entry_check_name(const struct config_entry *entry, const char *text)
{
    return text_is_made_of(text, TEXT_ALPHANUMERIC "-_.", NAME_LENGTH) ||
           entry_reject(entry, "use 1 to 64 letters, digits, dashes, underscores and dots",
                        "\"%.80s\" is not a valid name", text);
}

bool has_control_character(const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)bytes[i]))
            return true;
    return false;
}

char *path_within(const char *folder, const char *relative)
{
    return xasprintf("%s/%s", text_equal(folder, "/") ? "" : folder,
                     strncmp(relative, "./", 2) == 0 ? relative + 2 : relative);
}
