/* Fills a struct from a map, as a table of `struct setting` says. */
#pragma once

#include "gateway/config/entry.h"

/* For a table's rows. */
#define MEMBER(type, member) .offset = offsetof(struct type, member)

/* `map` need not be given. A member whose value is rejected stays zero. The table's keys are added
 * to `known`, for entry_reject_unknown_keys(), since a map can have keys from several tables. */
void settings_read(const struct config_entry *map, const struct setting *table, void *target,
                   struct string_list *known);

/* For a map whose keys all come from one table. False if it is not a map. */
bool settings_read_section(const struct config_entry *map, const struct setting *table,
                           void *target);

/* For a table that does not apply to this map: each key of it "is only for" `whom`. */
void settings_refuse(const struct config_entry *map, const struct setting *table, const char *whom,
                     struct string_list *known);

/* Whether a given SETTING_LIST is written as a variable, so that its items are no entries. */
bool settings_is_variable(const struct config_entry *entry);

/* Frees the members that the table names. */
void settings_clear(const struct setting *table, void *target);

/* A secret that is kept in a file of its own. */
#define SECRET_MAX_FILE_BYTES (64 * KIB)

/* `text` without a BOM or final blank lines. NULL unless that leaves one line; the error names
 * `source`. */
char *secret_only_line(const char *source, const char *text, size_t size, struct error *error);
