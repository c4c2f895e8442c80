#include "gateway/redis/script.h"

#include <inttypes.h>

#define KEY_COUNT_AT 2

static void fill_in(struct script *script, size_t at, size_t number)
{
    free(script->words.items[at]);
    script->words.items[at] = xasprintf("%zu", number);
}

struct script script_begin(const char *source, const char *namespace)
{
    struct script script = {.namespace = namespace, .pool_namespace = namespace};

    script_text(&script, "EVAL");
    script_text(&script, source);
    script_text(&script, NULL);
    return script;
}

struct script script_begin_on_history(const char *source, const char *namespace)
{
    struct script script = script_begin(source, namespace);

    script_prefix(&script, "");
    return script;
}

void script_key(struct script *script, const char *name, const char *id)
{
    string_list_printf(&script->words, "%s:%s%s", script->namespace, name, id);
    script->key_count++;
}

void script_prefix(struct script *script, const char *name)
{
    string_list_printf(&script->words, "%s:%s", script->namespace, name);
}

void script_pool_key(struct script *script, const char *name, const char *id)
{
    string_list_printf(&script->words, "%s:%s%s", script->pool_namespace, name, id);
    script->key_count++;
}

void script_pool_prefix(struct script *script, const char *name)
{
    string_list_printf(&script->words, "%s:%s", script->pool_namespace, name);
}

void script_text(struct script *script, const char *text)
{
    string_list_add(&script->words, text ? text : "");
}

void script_number(struct script *script, int64_t number)
{
    string_list_printf(&script->words, "%" PRId64, number);
}

void script_field(struct script *script, const char *name, const char *text)
{
    script_text(script, name);
    script_text(script, text);
}

void script_number_field(struct script *script, const char *name, int64_t number)
{
    script_text(script, name);
    script_number(script, number);
}

void script_open_list(struct script *script)
{
    script->list_at = script->words.count;
    script_text(script, NULL);
}

void script_close_list(struct script *script)
{
    fill_in(script, script->list_at, script->words.count - script->list_at - 1);
}

struct call *script_send(struct script *script, struct link *link, link_reply_fn *done,
                         void *context)
{
    fill_in(script, KEY_COUNT_AT, script->key_count);
    struct call *call = link_send(link, &script->words, done, context);
    string_list_clear(&script->words);
    return call;
}
