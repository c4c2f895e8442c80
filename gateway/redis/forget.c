#include "gateway/redis/forget.h"

#include <string.h>
#include <unistd.h>

#include "gateway/redis/replies.h"
#include "protocol/base/text.h"

#define POLL_EVERY_US 20000

extern const char forget_script[], forget_entries_script[];

static const char *text_at(json_object *list, size_t index)
{
    return json_object_get_string(json_object_array_get_idx(list, index));
}

static void add_new(struct string_list *list, json_object *texts)
{
    for (size_t i = 0; i < json_object_array_length(texts); i++)
        if (!string_list_has(list, text_at(texts, i)))
            string_list_add(list, text_at(texts, i));
}

bool forget_submission(struct redis_client *client, struct forgetting *forgetting,
                       const char *submission, struct error *error)
{
    struct script script = script_begin_on_history(forget_script, redis_client_namespace(client));

    script_text(&script, submission);
    json_object *answer = redis_client_run(client, &script, reply_to_json, error);
    if (!answer)
        return false;

    string_list_add(text_equal(text_at(answer, 0), "held") ? &forgetting->held : &forgetting->ids,
                    submission);
    if (text_equal(text_at(answer, 0), "erased"))
        string_list_add(&forgetting->erased, submission);
    add_new(&forgetting->ids, json_object_array_get_idx(answer, 1));
    json_object_put(answer);
    return true;
}

static bool forget_in_stream(struct redis_client *client, struct forgetting *forgetting,
                             const char *namespace, const char *stream, struct error *error)
{
    char *cursor = xstrdup("-");

    while (cursor && *cursor) {
        struct script script = script_begin(forget_entries_script, namespace);

        script_key(&script, stream, "");
        script_text(&script, cursor);
        for (size_t i = 0; i < forgetting->ids.count; i++)
            script_text(&script, forgetting->ids.items[i]);

        json_object *answer = redis_client_run(client, &script, reply_to_json, error);
        text_replace(&cursor, answer ? text_at(answer, 0) : NULL);
        if (answer)
            add_new(&forgetting->erased, json_object_array_get_idx(answer, 1));
        json_object_put(answer);
    }
    bool has_ended = cursor != NULL;
    free(cursor);
    return has_ended;
}

bool forget_entries(struct redis_client *client, struct forgetting *forgetting, struct error *error)
{
    static const char *const streams[] = {"events", "failures", "differences", "journal"};
    const char *namespace = redis_client_namespace(client);
    struct string_list command = {0};

    string_list_add(&command, "GET");
    string_list_printf(&command, "%s:pool", namespace);
    json_object *pool = redis_client_send(client, &command, error);
    bool ok = pool != NULL;

    for (size_t i = 0; ok && i < COUNT_OF(streams); i++)
        ok = forget_in_stream(client, forgetting, namespace, streams[i], error);
    /* The Runners of a pool have one stream of commands. */
    bool is_in_pool = json_object_get_string_len(pool) > 0;
    const char *shared = is_in_pool ? json_object_get_string(pool) : namespace;

    ok = ok && forget_in_stream(client, forgetting, shared, "private:orders", error);
    json_object_put(pool);
    return ok;
}

static json_object *send_word(struct redis_client *client, const char *word, struct error *error)
{
    struct string_list command = {0};

    string_list_add(&command, word);
    return redis_client_send(client, &command, error);
}

/* The text of INFO, once no rewrite is under way. */
static json_object *await_rewrite(struct redis_client *client, struct error *error)
{
    json_object *info;

    while ((info = send_word(client, "INFO", error)) &&
           (strstr(json_object_get_string(info), "aof_rewrite_in_progress:1") ||
            strstr(json_object_get_string(info), "aof_rewrite_scheduled:1"))) {
        json_object_put(info);
        usleep(POLL_EVERY_US);
    }
    return info;
}

/* A rewrite that is under way began too early to count. */
bool forget_on_disk(struct redis_client *client, struct error *error)
{
    json_object *before = await_rewrite(client, error);
    json_object *begun = before ? send_word(client, "BGREWRITEAOF", error) : NULL;
    json_object *after = begun ? await_rewrite(client, error) : NULL;
    bool ok = after && (strstr(json_object_get_string(after), "aof_last_bgrewrite_status:ok") ||
                        error_set(error, "it could not rewrite its append-only file; see its log"));

    json_object_put(before);
    json_object_put(begun);
    json_object_put(after);
    return ok;
}

void forgetting_clear(struct forgetting *forgetting)
{
    string_list_clear(&forgetting->ids);
    string_list_clear(&forgetting->erased);
    string_list_clear(&forgetting->held);
}
