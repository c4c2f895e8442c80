#include "protocol/base/json_cache.h"

#include <string.h>
#include <uthash.h>

#define MAX_TEXT_BYTES 1024

json_object *json_cache_share(struct json_cache *cache, json_object *value)
{
    const char *text = value ? json_print(value) : NULL;
    unsigned hash;

    if (!text || strlen(text) > MAX_TEXT_BYTES)
        return json_object_get(value);
    HASH_VALUE(text, strlen(text), hash);
    json_object **place = &cache->places[hash % COUNT_OF(cache->places)];
    if (!json_object_equal(*place, value)) {
        json_object_put(*place);
        *place = json_object_get(value);
    }
    return json_object_get(*place);
}

void json_cache_clear(struct json_cache *cache)
{
    for (size_t i = 0; i < COUNT_OF(cache->places); i++)
        json_object_put(cache->places[i]);
    *cache = (struct json_cache){0};
}
