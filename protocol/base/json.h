/* json-c, made strict. Its own getters turn anything into a number or a string, so a missing
 * status would read as 0: use these instead. */
#pragma once

#include <json-c/json.h>

#include "protocol/base/error.h"
#include "protocol/base/string_list.h"

/* The Server's own limit is 64, and a claim wraps what it stored. */
#define JSON_MAX_DEPTH 128

/* A parsed value takes 100 bytes and an object 800, however short their text, so a limit in bytes
 * does not bound a document's memory. A claim, or the results of 10,000 tests, have fewer. */
#define JSON_MAX_VALUES 400000
#define JSON_MAX_OBJECTS 100000

/* What a text would parse to, or a little more. */
struct json_size {
    size_t values;
    size_t objects;
};

struct json_size json_measure(const char *bytes, size_t length);

/* Whether it parses in a millisecond or two. Any other is for worker_run_alone().
 */
#define JSON_SMALL_BYTES (128 * KIB)
#define JSON_SMALL_VALUES 4000
bool json_is_small(const char *bytes, size_t length);

/* One whole document and nothing after it; a BOM is skipped. NULL on failure, and for `null`. An
 * integer beyond 64 bits is a json_type_double that prints as it was written. */
json_object *json_parse(const char *bytes, size_t length, struct error *error);

/* As json_tokener_parse_ex() in strict mode with `flags`, for a document that comes in pieces.
 * `length` is 1 to INT_MAX, and `*used` is how many of the bytes were read. */
json_object *json_feed(json_tokener *tokener, int flags, const char *bytes, size_t length,
                       size_t *used);

/* For text that we wrote ourselves, and which may be NULL. It may have any number of values. NULL
 * unless it has that type. */
json_object *json_parse_stored(const char *text, json_type type);

/* Compact text, which lasts until `value` is changed, printed again or freed. */
NEVER_NULL const char *json_print(json_object *value);

/* Each of these gives NULL or false unless `object` is an object whose member has that type. */
json_object *json_member(json_object *object, const char *name, json_type type);
const char *json_member_string(json_object *object, const char *name); /* refuses a NUL inside */
bool json_member_int(json_object *object, const char *name, int64_t *value);
bool json_member_number(json_object *object, const char *name, double *value); /* finite */
bool json_member_bool(json_object *object, const char *name, bool *value);

/* A copy of a string member, whatever its bytes, passed through text_clean(). */
char *json_member_text(json_object *object, const char *name, size_t limit);

/* Whether the member is there and not null. */
bool json_has(json_object *object, const char *name);

NEVER_NULL json_object *json_new_object(void);
NEVER_NULL json_object *json_new_array(void);
NEVER_NULL json_object *json_new_string(const char *text); /* made valid UTF-8 */
NEVER_NULL json_object *json_new_strings(const struct string_list *list);

/* An empty object that prints as `text`, which must be JSON. */
NEVER_NULL json_object *json_new_verbatim(const char *text);

/* Adds the items of an array that are strings. `array` may be NULL. */
void json_read_strings(json_object *array, struct string_list *strings);

/* These take `value` over. A NULL value or text adds nothing: the wire has no nulls. */
void json_set(json_object *object, const char *name, json_object *value);
void json_set_string(json_object *object, const char *name, const char *text);
void json_set_int(json_object *object, const char *name, int64_t value);
void json_set_number(json_object *object, const char *name, double value); /* 50 as 50.0 */
void json_set_bool(json_object *object, const char *name, bool value);
void json_append(json_object *array, json_object *value);

/* Lets equal documents be one object, since json-c takes a kilobyte for the smallest. It remembers
 * only a few, and only small ones. A zeroed cache is empty. */

struct json_cache {
    json_object *places[1024];
};

/* A new reference to `value` or to its equal, which nobody may change. NULL gives NULL. */
json_object *json_cache_share(struct json_cache *cache, json_object *value);

void json_cache_clear(struct json_cache *cache);
