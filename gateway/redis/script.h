/* Builds the call of a Lua script: first its keys, then its arguments. Scripts go by EVAL, since
 * the retry that EVALSHA can need would run after later commands. */
#pragma once

#include "gateway/redis/link.h"

#define REDIS_LAYOUT "1"

struct script {
    const char *source;
    const char *namespace;
    const char *pool_namespace;
    struct words words;
    size_t key_count;
    struct words_place list_at; /* where the length of the open list goes */
};

/* `source` lasts as long as the process. */
struct script script_begin(const char *source, const char *namespace);

/* For a script that shares the functions of history.lua, whose first argument this adds. Its keys
 * must come first, so it can have none. */
struct script script_begin_on_history(const char *source, const char *namespace);

/* The key <namespace>:<name><id>. `id` may be empty. */
void script_key(struct script *script, const char *name, const char *id);

/* An argument from which the script makes keys: <namespace>:<name>. */
void script_prefix(struct script *script, const char *name);

/* The same two, for what the Runners of a pool share. Unless `pool_namespace` is set, they are the
 * same keys. */
void script_pool_key(struct script *script, const char *name, const char *id);
void script_pool_prefix(struct script *script, const char *name);

/* NULL is passed as the empty string. */
void script_text(struct script *script, const char *text);
void script_number(struct script *script, int64_t number);

/* A name and its value. */
void script_field(struct script *script, const char *name, const char *text);
void script_number_field(struct script *script, const char *name, int64_t number);

/* The arguments between these two are preceded by their number. */
void script_open_list(struct script *script);
void script_close_list(struct script *script);

/* As link_send(). The script is used up. */
struct call *script_send(struct script *script, struct link *link, link_reply_fn *done,
                         void *context);
