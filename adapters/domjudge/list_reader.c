#include "adapters/domjudge/list_reader.h"

#include <string.h>
#include <sys/param.h>

/* Leaves in `*used` how many of the bytes belong to the item. */
static bool read_item(struct list_reader *reader, const char *bytes, size_t length, size_t *used,
                      struct error *error)
{
    if (!reader->tokener)
        reader->tokener = allocated(json_tokener_new());
    size_t room = LIST_ITEM_BYTES - reader->item_bytes;
    if (room == 0)
        return error_set(error, "an item of the list is over %d KiB", (int)(LIST_ITEM_BYTES / KIB));

    json_object *item = json_feed(reader->tokener, JSON_TOKENER_ALLOW_TRAILING_CHARS, bytes,
                                  MIN(length, room), used);
    enum json_tokener_error fault = json_tokener_get_error(reader->tokener);
    reader->item_bytes += *used;
    if (!item)
        return fault == json_tokener_continue ||
               error_set(error, "the list is not JSON: %s", json_tokener_error_desc(fault));

    bool is_taken = reader->take(reader->context, item, error);
    json_object_put(item);
    json_tokener_reset(reader->tokener);
    reader->item_bytes = 0;
    reader->place = LIST_AFTER_ITEM;
    return is_taken;
}

static bool read_punctuation(struct list_reader *reader, char mark, struct error *error)
{
    static const struct {
        enum list_place from;
        char mark;
        enum list_place to;
    } moves[] = {{LIST_BEFORE, '[', LIST_OPENED},     {LIST_OPENED, ']', LIST_CLOSED},
                 {LIST_OPENED, '{', LIST_IN_ITEM},    {LIST_AFTER_ITEM, ',', LIST_AFTER_COMMA},
                 {LIST_AFTER_ITEM, ']', LIST_CLOSED}, {LIST_AFTER_COMMA, '{', LIST_IN_ITEM}};

    if (mark && strchr(" \t\r\n", mark))
        return true;
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        if (moves[i].from == reader->place && moves[i].mark == mark) {
            reader->place = moves[i].to;
            return true;
        }
    return error_set(error, "the answer is not a JSON list of objects");
}

bool list_reader_add(void *list_reader, const char *bytes, size_t length, struct error *error)
{
    struct list_reader *reader = list_reader;

    for (size_t at = 0; at < length;) {
        size_t used = 1;

        if (reader->place != LIST_IN_ITEM && !read_punctuation(reader, bytes[at], error))
            return false;
        if (reader->place == LIST_IN_ITEM &&
            !read_item(reader, bytes + at, length - at, &used, error))
            return false;
        at += used;
    }
    return true;
}

bool list_reader_finish(const struct list_reader *reader, struct error *error)
{
    return reader->place == LIST_CLOSED || error_set(error, "the list is cut short");
}

void list_reader_clear(struct list_reader *reader)
{
    if (reader->tokener)
        json_tokener_free(reader->tokener);
    *reader = (struct list_reader){0};
}
