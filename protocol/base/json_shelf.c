#include "protocol/base/json_shelf.h"

#include <string.h>
#include <uthash.h>

#define MAX_TEXT_BYTES 1024

json_object *json_shelf_share(struct json_shelf *shelf, json_object *value)
{
    const char *text = value ? json_print(value) : NULL;
    unsigned hash;

    if (!text || strlen(text) > MAX_TEXT_BYTES)
        return json_object_get(value);
    HASH_VALUE(text, strlen(text), hash);
    json_object **place = &shelf->places[hash % COUNT_OF(shelf->places)];
    if (!json_object_equal(*place, value)) {
        json_object_put(*place);
        *place = json_object_get(value);
    }
    return json_object_get(*place);
}

void json_shelf_clear(struct json_shelf *shelf)
{
    for (size_t i = 0; i < COUNT_OF(shelf->places); i++)
        json_object_put(shelf->places[i]);
    *shelf = (struct json_shelf){0};
}
