/* A place in the configuration, filled or not, with all that it takes to complain about it.
 *
 * Throughout this folder, a function that returns false or NULL for an entry has recorded why, and
 * its caller goes on with the next entry, so that one reading finds every problem. */
#pragma once

#include "gateway/config/config.h"
#include "protocol/base/buffer.h"
#include "protocol/base/error.h"
#include "protocol/base/yaml.h"

/* It keeps the searches for repeated names short. */
#define ENTRY_MAX_CHILDREN 1000

#define ENTRY_FILE_REMEDY "check the path, which is relative to this file, and the permissions"

struct config_entry {
    const struct yaml_value *value; /* NULL if the file has none here */
    int line;                       /* then that of the map which lacks it */
    char name[160];                 /* such as backends[0].slots; empty for the whole file */
    const char *folder;             /* the file's */
    struct config_problems *problems;
    struct buffer *transcript; /* if set, it gets each value that is read, to tell changes by */
};

struct config_entry entry_member(const struct config_entry *map, const char *key);
struct config_entry entry_child(const struct config_entry *parent, size_t index);

/* False for no key, a key without a value, and a ${NAME:-} that comes to nothing. */
bool entry_is_given(const struct config_entry *entry);

/* Records a problem, whose message is the entry's name and then the formatted text. Like
 * error_set(), it is false as an expression. */
#define entry_reject(entry, remedy, ...) error_false((entry_report(entry, remedy, __VA_ARGS__), 0))
void entry_report(const struct config_entry *entry, const char *remedy, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Whether a given entry is of that kind. */
bool entry_expect(const struct config_entry *entry, enum yaml_kind kind, const char *remedy);

/* Rejects each key of a map that is not among the known ones. */
void entry_reject_unknown_keys(const struct config_entry *map, const struct string_list *known);

void entry_transcribe(const struct config_entry *entry, const char *text);

/* The text of a scalar, with its variables expanded. The caller frees it. */
char *entry_expand(const struct config_entry *entry);

/* The same, for what must be one line of UTF-8, not empty, of at most `limit` characters unless
 * that is 0. No complaint quotes it. */
char *entry_text(const struct config_entry *entry, size_t limit);

/* The same, as an absolute path. */
char *entry_path(const struct config_entry *entry);

/* Whether `text`, the entry's, is fit to be part of a Redis key, a path and a command line. */
bool entry_check_name(const struct config_entry *entry, const char *text);

bool has_control_character(const char *bytes, size_t length);
NEVER_NULL char *path_within(const char *folder, const char *relative);

/* Records a problem that belongs to no entry. Copies both texts, each as one line of UTF-8. */
void config_problems_add(struct config_problems *problems, int line, const char *message,
                         const char *remedy);

bool is_variable_name(const char *text);
