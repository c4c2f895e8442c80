/* What it takes to start a program: its arguments and its environment. */
#pragma once

#include "gateway/config/entry.h"

/* The executable of that name on PATH, or NULL. The caller frees it. */
char *program_find(const char *name);

/* The first item becomes the absolute path of an executable file. */
void program_read_command(const struct config_entry *entry, struct string_list *argv);

/* From a map, to NAME=value. No complaint quotes a value. */
void program_read_environment(const struct config_entry *entry, struct string_list *environment);
