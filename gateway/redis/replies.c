#include "gateway/redis/replies.h"

#include <string.h>

#include "protocol/base/text.h"

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names != NULL;
}

/* Redis has only strings, and a name that is all digits must stay one. */
static void set_field(json_object *object, const char *name, const char *value)
{
    static const char *const numbers[] = {
        "attempts",  "claimedAt", "updatedAt", "pid",          "startedAt",  "beatAt",
        "paused",    "claiming",  "claimed",   "fetching",     "waiting",    "judging",
        "staged",    "failed",    "lost",      "delivered",    "delivering", "slots",
        "busy",      "priority",  "drained",   "results",      "failures",   "lastErrorAt",
        "sick",      "isShadow",  "maxSlots",  "addedDrained", "offHours",   "absentUntil",
        "fullSince", "beganAt",   "lastedMs",  "hoursEndAt",   NULL,
    };
    static const char *const truths[] = {"judgedSince", "heldAgain",    "requeued",
                                         "dismissed",   "needsRejudge", NULL};
    static const char *const documents[] = {"languages", "trial", NULL};
    static const char *const scores[] = {"score", "maxScore", "shadowScore", "shadowMaxScore",
                                         NULL};

    if (is_among(name, scores))
        json_set_number(object, name, strtod(value, NULL));
    else if (is_among(name, numbers))
        json_set_int(object, name, strtoll(value, NULL, 10));
    else if (is_among(name, truths))
        json_set_bool(object, name, *value == '1');
    else if (is_among(name, documents))
        json_set(object, name, json_parse_stored(value, json_type_object));
    else
        json_set_string(object, name, value);
}

static void add_fields(json_object *object, const redisReply *fields)
{
    for (size_t i = 0; reply_item(fields, i + 1); i += 2)
        set_field(object, reply_text(reply_item(fields, i)), reply_text(reply_item(fields, i + 1)));
}

json_object *reply_read_fields(const redisReply *fields)
{
    json_object *object = json_new_object();

    add_fields(object, fields);
    return object;
}

void reply_append_hashes(json_object *array, const redisReply *hashes)
{
    for (size_t i = 0; reply_item(hashes, i); i++)
        json_append(array, reply_read_fields(reply_item(hashes, i)));
}

json_object *reply_read_objects(const redisReply *fields)
{
    json_object *objects = json_new_object();

    for (size_t i = 0; reply_item(fields, i + 1); i += 2) {
        json_object *value =
            json_parse_stored(reply_text(reply_item(fields, i + 1)), json_type_object);

        json_set(objects, reply_text(reply_item(fields, i)), value ? value : json_new_object());
    }
    return objects;
}

json_object *reply_read_entry(const redisReply *entry)
{
    json_object *object = json_new_object();
    const char *id = reply_text(reply_item(entry, 0));

    json_set_string(object, "id", id);
    json_set_int(object, "at", strtoll(id, NULL, 10));
    add_fields(object, reply_item(entry, 1));
    return object;
}

static json_object *read_scalar(const redisReply *reply)
{
    if (reply->type == REDIS_REPLY_INTEGER)
        return allocated(json_object_new_int64(reply->integer));
    return json_new_string(reply->str ? reply->str : "");
}

static json_object *read_list(const redisReply *reply, json_object *(*read)(const redisReply *item))
{
    if (reply->type != REDIS_REPLY_ARRAY)
        return read_scalar(reply);
    json_object *list = json_new_array();

    for (size_t i = 0; i < reply->elements; i++)
        json_append(list, read(reply->element[i]));
    return list;
}

static json_object *read_flat_list(const redisReply *reply)
{
    return read_list(reply, read_scalar);
}

json_object *reply_to_json(const redisReply *reply)
{
    return read_list(reply, read_flat_list);
}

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
