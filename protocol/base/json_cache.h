/* Lets equal documents be one object, since json-c takes a kilobyte for the smallest. It remembers
 * only a few, and only small ones. A zeroed cache is empty. */
#pragma once

#include "protocol/base/json.h"

struct json_cache {
    json_object *places[1024];
};

/* A new reference to `value` or to its equal, which nobody may change. NULL gives NULL. */
json_object *json_cache_share(struct json_cache *cache, json_object *value);

void json_cache_clear(struct json_cache *cache);
