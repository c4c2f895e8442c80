/* What the commands that look at the pool or control it have in common: they need only Redis. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gateway/cli/commands.h"
#include "gateway/redis/client.h"

struct console {
    const struct arguments *arguments;
    struct config *config;       /* only what config_load_redis() reads */
    struct redis_client *client; /* NULL if Redis is out of reach */
    struct error error;          /* why it is, or why the last view failed */
    json_object *matches;        /* if that was because an id fits several; else NULL */
};

/* False if the configuration is wrong, which has then been printed. */
bool console_open(struct console *console, const struct arguments *arguments);

/* The same, for a command that the copy of a stopped gateway's private Redis is of no use to. */
bool console_open_live(struct console *console, const struct arguments *arguments);

void console_close(struct console *console);

json_object *console_view(struct console *console, const struct view *view);

/* The whole id of the submission that a text names, for the caller to free. NULL sets the error,
 * and `*is_unknown` if that is because nothing fits. `is_unknown` may be NULL. */
char *console_find_submission(struct console *console, const char *text, bool *is_unknown);

/* user@host, for the records. The caller frees it. */
NEVER_NULL char *console_operator(void);

/* Sends a command as that operator. The caller frees `*message`. */
enum command_end console_command(struct console *console, struct operator_command command,
                                 char **message);

/* Says with `print`, which is output_line() or output_complaint(), what a view has left out. */
void console_note_gaps(json_object *document, void (*print)(const char *format, ...));

/* Prints the console's error, and with --json also {error}. */
enum exit_status console_print_error(const struct console *console);

/* A whole command that shows one view, under its --since, --until and --limit. `print` is for
 * people. */
enum exit_status console_show(const struct arguments *arguments, struct view view,
                              void (*print)(json_object *document));

/* Puts --since, --until and --limit into a view, or prints what is wrong with them. */
bool console_apply_filters(const struct arguments *arguments, struct view *view);

/* Reads the --until of a drain, which lies ahead, or prints what is wrong with it. */
bool console_parse_deadline(const char *text, int64_t *wall_ms);
