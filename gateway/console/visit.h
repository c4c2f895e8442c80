/* What the commands that look at the pool, or steer it, have in common: they need only Redis. */
#pragma once

#include "gateway/console/commands.h"
#include "gateway/redis/client.h"

struct visit {
    const struct arguments *arguments;
    struct config *config;       /* only what config_load_redis() reads */
    struct string_list backends; /* the names in the configuration */
    struct redis_client *client; /* NULL if Redis is out of reach */
    struct error error;          /* why it is, or why the last view failed */
};

/* False if the configuration is wrong, which has then been printed. */
bool visit_begin(struct visit *visit, const struct arguments *arguments);
void visit_end(struct visit *visit);

json_object *visit_view(struct visit *visit, const struct view *view);

/* Prints the visit's error, and with --json also {error}. */
enum exit_status visit_complain(const struct visit *visit);

/* A whole visit that shows one view, under the command's --since and --limit. `print` is for
 * people. */
enum exit_status visit_show(const struct arguments *arguments, struct view view,
                            void (*print)(json_object *document));

/* Puts --since and --limit into a view, or prints what is wrong with them. */
bool visit_narrow(const struct arguments *arguments, struct view *view);
