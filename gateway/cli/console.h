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
};

/* False if the configuration is wrong, which has then been printed. */
bool console_open(struct console *console, const struct arguments *arguments);
void console_close(struct console *console);

json_object *console_view(struct console *console, const struct view *view);

/* Prints the console's error, and with --json also {error}. */
enum exit_status console_print_error(const struct console *console);

/* A whole command that shows one view, under its --since and --limit. `print` is for
 * people. */
enum exit_status console_show(const struct arguments *arguments, struct view view,
                              void (*print)(json_object *document));

/* Puts --since and --limit into a view, or prints what is wrong with them. */
bool console_apply_filters(const struct arguments *arguments, struct view *view);

/* Reads the --until of a drain, which lies ahead, or prints what is wrong with it. */
bool console_parse_deadline(const char *text, int64_t *wall_ms);
