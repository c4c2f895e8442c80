#include "gateway/redis/script.h"

struct script script_begin(const char *source, const char *namespace)
{
    return (struct script){.source = source, .namespace = namespace, .pool_namespace = namespace};
}

struct script script_begin_on_history(const char *source, const char *namespace)
{
    struct script script = script_begin(source, namespace);

    script_prefix(&script, "");
    return script;
}

void script_key(struct script *script, const char *name, const char *id)
{
    words_add(&script->words, script->namespace, ":", name, id);
    script->key_count++;
}

void script_prefix(struct script *script, const char *name)
{
    words_add(&script->words, script->namespace, ":", name);
}

void script_pool_key(struct script *script, const char *name, const char *id)
{
    words_add(&script->words, script->pool_namespace, ":", name, id);
    script->key_count++;
}

void script_pool_prefix(struct script *script, const char *name)
{
    words_add(&script->words, script->pool_namespace, ":", name);
}

void script_text(struct script *script, const char *text)
{
    words_add(&script->words, text ? text : "");
}

void script_number(struct script *script, int64_t number)
{
    script_text(script, decimal_of(number).text);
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
    script->list_at = words_end(&script->words);
}

void script_close_list(struct script *script)
{
    size_t length = script->words.count - script->list_at.count;

    words_insert(&script->words, script->list_at, decimal_of((int64_t)length).text);
}

struct call *script_send(struct script *script, struct link *link, link_reply_fn *done,
                         void *context)
{
    struct call *call =
        link_eval(link, script->source, script->key_count, &script->words, done, context);

    words_clear(&script->words);
    return call;
}
