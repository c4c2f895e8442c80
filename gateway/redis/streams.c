#include "gateway/redis/streams.h"

#include "gateway/redis/replies.h"
#include "protocol/base/text.h"

struct call *stream_await(struct link *link, const char *namespace, const char *stream,
                          const char *after, link_reply_fn *done, void *context)
{
    static const char *const words[] = {"XREAD", "COUNT", "250", "BLOCK", "2000", "STREAMS"};
    struct string_list command = {0};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        string_list_add(&command, words[i]);
    string_list_printf(&command, "%s:%s", namespace, stream);
    string_list_add(&command, after);

    struct call *call = link_send(link, &command, done, context);
    string_list_clear(&command);
    return call;
}

json_object *stream_read_entries(const redisReply *reply, char **cursor)
{
    const redisReply *entries = reply_item(reply_item(reply, 0), 1);
    json_object *array = json_new_array();
    const redisReply *entry;

    for (size_t i = 0; (entry = reply_item(entries, i)); i++) {
        json_append(array, reply_read_entry(entry));
        text_replace(cursor, reply_text(reply_item(entry, 0)));
    }
    return array;
}
