/* Reads a JSON list of objects as it arrives, one object at a time. DOMjudge has no paging, so a
 * list can be a whole contest's, and must not be held in memory. */
#pragma once

#include "protocol/base/json.h"

#define LIST_ITEM_BYTES (256 * KIB)

/* Borrows `item`. Returning false, with the error set, ends the reading. */
typedef bool list_item_fn(void *context, json_object *item, struct error *error);

enum list_place {
    LIST_BEFORE,
    LIST_OPENED,
    LIST_IN_ITEM,
    LIST_AFTER_ITEM,
    LIST_AFTER_COMMA,
    LIST_CLOSED,
};

/* Starts zeroed, but for the first two. */
struct list_reader {
    list_item_fn *take;
    void *context;
    enum list_place place;
    size_t item_bytes;
    json_tokener *tokener;
};

/* A sink_fn. */
bool list_reader_add(void *list_reader, const char *bytes, size_t length, struct error *error);

/* Whether the list was whole. */
bool list_reader_finish(const struct list_reader *reader, struct error *error);

void list_reader_clear(struct list_reader *reader);
