#include "protocol/base/json.h"

#include <assert.h>
#include <ctype.h>
#include <json-c/json_visit.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <uthash.h>

#include "protocol/base/text.h"

#define EXPONENT "e0"
#define PIECE_BYTES 256

/* In strict mode, json-c 0.18 takes every byte above 127 for a control character. Such a byte is
 * legal only in a string, where strictness means nothing else, so it is off until the string ends.
 * A piece is what can be read in one mode. Each costs json-c a change of locale. */
static size_t piece_length(const char *bytes, size_t length, bool is_strict)
{
    size_t at = 1;

    while (at < length && (is_strict ? isascii(bytes[at]) : bytes[at] != '"')) {
        /* The value may end early in the bytes, so the look ahead must not cost more than it. */
        if (at >= PIECE_BYTES && is_strict && bytes[at - 1] == ',')
            break;
        at += !is_strict && bytes[at] == '\\' ? 2 : 1;
    }
    return MIN(at, length);
}

json_object *json_feed(json_tokener *tokener, int flags, const char *bytes, size_t length,
                       size_t *used)
{
    json_object *value;

    *used = 0;
    do {
        const char *piece = bytes + *used;
        bool is_strict = isascii(piece[0]);
        size_t size = piece_length(piece, length - *used, is_strict);

        json_tokener_set_flags(tokener, is_strict ? flags | JSON_TOKENER_STRICT : flags);
        value = json_tokener_parse_ex(tokener, piece, (int)size);
        *used += json_tokener_get_parse_end(tokener);
    } while (*used < length && json_tokener_get_error(tokener) == json_tokener_continue);
    return value;
}

/* Whether the number is an integer that neither int64_t nor uint64_t holds. */
static bool is_huge_integer(const char *number, size_t length)
{
    const char *limit = *number == '-' ? "-9223372036854775808" : "18446744073709551615";
    size_t sign = *number == '-';

    if (length < strlen(limit) || number[sign] == '0')
        return false;
    for (size_t i = sign; i < length; i++)
        if (!isdigit((unsigned char)number[i]))
            return false;
    return length > strlen(limit) || memcmp(number, limit, length) > 0;
}

static bool is_part_of_number(char byte)
{
    return byte && strchr("0123456789+-.eE", byte);
}

/* The offset after the first such integer, or 0. The bytes start outside a string. */
static size_t find_huge_integer(const char *bytes, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        size_t start = at;

        if (bytes[at] == '"') {
            for (at++; at < length && bytes[at] != '"'; at++)
                at += bytes[at] == '\\';
        } else if (is_part_of_number(bytes[at])) {
            while (at + 1 < length && is_part_of_number(bytes[at + 1]))
                at++;
            if (is_huge_integer(bytes + start, at + 1 - start))
                return at + 1;
        }
    }
    return 0;
}

// NOLINTBEGIN(readability-non-const-parameter): json-c's signature
static int remove_exponent(json_object *value, int flags, json_object *parent, const char *key,
                           size_t *index, void *context)
// NOLINTEND(readability-non-const-parameter)
{
    char *text =
        json_object_is_type(value, json_type_double) ? json_object_get_userdata(value) : NULL;
    char *exponent = text ? strchr(text, *EXPONENT) : NULL;

    (void)flags, (void)parent, (void)key, (void)index, (void)context;
    if (exponent && strcmp(exponent, EXPONENT) == 0 &&
        is_huge_integer(text, (size_t)(exponent - text)))
        *exponent = '\0';
    return JSON_C_VISIT_RETURN_CONTINUE;
}

/* json-c clamps an integer beyond 64 bits or, from 0.17 on, refuses the document. But it keeps the
 * text of a floating-point number, so such an integer has an exponent while it is read. */
static json_object *feed_document(json_tokener *tokener, const char *bytes, size_t length,
                                  size_t *end, enum json_tokener_error *status)
{
    json_object *value = NULL;
    bool has_huge_integer = false;

    *end = 0;
    *status = json_tokener_continue;
    while (*status == json_tokener_continue && *end < length) {
        size_t used, through_integer = find_huge_integer(bytes + *end, length - *end);

        value = json_feed(tokener, 0, bytes + *end,
                          through_integer ? through_integer : length - *end, &used);
        *end += used;
        if (through_integer && json_tokener_get_error(tokener) == json_tokener_continue) {
            has_huge_integer = true;
            value = json_tokener_parse_ex(tokener, EXPONENT, strlen(EXPONENT));
        }
        *status = json_tokener_get_error(tokener);
    }
    if (*status == json_tokener_continue)
        value = json_tokener_parse_ex(tokener, " ", 1); /* a bare number has no end of its own */
    if (value && has_huge_integer)
        json_c_visit(value, 0, remove_exponent, NULL);
    return value;
}

static json_object *parse_document(const char *bytes, size_t length, struct error *error)
{
    size_t skipped = text_bom_length(bytes, length);

    length -= skipped;
    if (length == 0) {
        error_set(error, "not JSON: it is empty");
        return NULL;
    }
    assert(length < INT_MAX);

    bytes += skipped;
    json_tokener *tokener = allocated(json_tokener_new_ex(JSON_MAX_DEPTH));
    size_t end;
    enum json_tokener_error status;
    json_object *value = feed_document(tokener, bytes, length, &end, &status);
    json_tokener_free(tokener);

    if (value && end == length)
        return value;
    if (memchr(bytes, '\0', length))
        error_set(error, "not JSON: it has a NUL byte; write it as UTF-8, not UTF-16");
    else if (status == json_tokener_continue)
        error_set(error, "not JSON: it is cut off after %zu bytes", length);
    else if (status != json_tokener_success)
        error_set(error, "not JSON: %s at byte %zu", json_tokener_error_desc(status), end + 1);
    else
        error_set(error, "not a JSON document: it is null, or more follows it");
    json_object_put(value);
    return NULL;
}

/* Each value but the outermost follows a bracket or a comma. */
struct json_size json_measure(const char *bytes, size_t length)
{
    struct json_size size = {.values = 1};

    for (size_t at = 0; at < length; at++) {
        char byte = bytes[at];

        if (byte == '"' || byte == '\'') /* json-c takes a key in either */
            for (at++; at < length && bytes[at] != byte; at++)
                at += bytes[at] == '\\';
        size.values += byte == '[' || byte == '{' || byte == ',';
        size.objects += byte == '{';
    }
    return size;
}

bool json_is_small(const char *bytes, size_t length)
{
    return length <= JSON_SMALL_VALUES / 2 ||
           (length <= JSON_SMALL_BYTES && json_measure(bytes, length).values <= JSON_SMALL_VALUES);
}

json_object *json_parse(const char *bytes, size_t length, struct error *error)
{
    struct json_size size =
        length < JSON_MAX_OBJECTS ? (struct json_size){0} : json_measure(bytes, length);

    if (size.values > JSON_MAX_VALUES)
        error_set(error, "it has more than %d JSON values", JSON_MAX_VALUES);
    else if (size.objects > JSON_MAX_OBJECTS)
        error_set(error, "it has more than %d JSON objects", JSON_MAX_OBJECTS);
    else
        return parse_document(bytes, length, error);
    return NULL;
}

json_object *json_parse_stored(const char *text, json_type type)
{
    struct error ignored;
    json_object *value = text ? parse_document(text, strlen(text), &ignored) : NULL;

    if (json_object_is_type(value, type))
        return value;
    json_object_put(value);
    return NULL;
}

const char *json_print(json_object *value)
{
    return allocated((char *)json_object_to_json_string_ext(
        value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
}

json_object *json_member(json_object *object, const char *name, json_type type)
{
    json_object *member = json_object_object_get(object, name);

    return json_object_is_type(member, type) ? member : NULL;
}

const char *json_member_string(json_object *object, const char *name)
{
    json_object *member = json_member(object, name, json_type_string);

    if (!member)
        return NULL;
    const char *text = json_object_get_string(member);
    return strlen(text) == (size_t)json_object_get_string_len(member) ? text : NULL;
}

char *json_member_text(json_object *object, const char *name, size_t limit)
{
    json_object *member = json_member(object, name, json_type_string);

    if (!member)
        return NULL;
    return text_clean(json_object_get_string(member), (size_t)json_object_get_string_len(member),
                      limit);
}

bool json_member_int(json_object *object, const char *name, int64_t *value)
{
    json_object *member = json_member(object, name, json_type_int);
    int64_t number = json_object_get_int64(member);

    /* json-c clamps what does not fit, so the two ends stand for "too large". */
    if (!member || number == INT64_MAX || number == INT64_MIN)
        return false;
    *value = number;
    return true;
}

bool json_member_number(json_object *object, const char *name, double *value)
{
    json_object *member = json_member(object, name, json_type_double);
    int64_t whole;

    if (json_member_int(object, name, &whole))
        *value = (double)whole;
    else if (member && isfinite(json_object_get_double(member)))
        *value = json_object_get_double(member);
    else
        return false;
    return true;
}

bool json_member_bool(json_object *object, const char *name, bool *value)
{
    json_object *member = json_member(object, name, json_type_boolean);

    if (member)
        *value = json_object_get_boolean(member);
    return member != NULL;
}

bool json_has(json_object *object, const char *name)
{
    return json_object_object_get(object, name) != NULL;
}

json_object *json_new_object(void)
{
    return allocated(json_object_new_object());
}

json_object *json_new_array(void)
{
    return allocated(json_object_new_array());
}

json_object *json_new_string(const char *text)
{
    size_t length = strlen(text);
    char *clean = text_is_clean(text, length) ? NULL : text_clean(text, length, SIZE_MAX);
    json_object *value = allocated(json_object_new_string(clean ? clean : text));

    free(clean);
    return value;
}

json_object *json_new_verbatim(const char *text)
{
    json_object *value = json_new_object();

    json_object_set_serializer(value, json_object_userdata_to_json_string, xstrdup(text),
                               json_object_free_userdata);
    return value;
}

json_object *json_new_strings(const struct string_list *list)
{
    json_object *array = json_new_array();

    for (size_t i = 0; i < list->count; i++)
        json_append(array, json_new_string(list->items[i]));
    return array;
}

void json_read_strings(json_object *array, struct string_list *strings)
{
    for (size_t i = 0; array && i < json_object_array_length(array); i++) {
        json_object *item = json_object_array_get_idx(array, i);

        if (json_object_is_type(item, json_type_string))
            string_list_add(strings, json_object_get_string(item));
    }
}

static json_object *new_number(double value)
{
    char text[40];

    assert(isfinite(value));
    /* Fifteen digits give back any decimal that a person or a rounding wrote. */
    int length = snprintf(text, sizeof text, "%.15g", value);
    if (isinf(strtod(text, NULL))) /* rounded up past the largest there is */
        length = snprintf(text, sizeof text, "%.17g", value);
    if (!strpbrk(text, ".e"))
        memcpy(text + length, ".0", sizeof ".0");
    return allocated(json_object_new_double_s(value, text));
}

void json_set(json_object *object, const char *name, json_object *value)
{
    if (value && json_object_object_add(object, name, value) != 0)
        allocated(NULL);
}

void json_set_string(json_object *object, const char *name, const char *text)
{
    json_set(object, name, text ? json_new_string(text) : NULL);
}

void json_set_int(json_object *object, const char *name, int64_t value)
{
    json_set(object, name, allocated(json_object_new_int64(value)));
}

void json_set_number(json_object *object, const char *name, double value)
{
    json_set(object, name, new_number(value));
}

void json_set_bool(json_object *object, const char *name, bool value)
{
    json_set(object, name, allocated(json_object_new_boolean(value)));
}

void json_append(json_object *array, json_object *value)
{
    if (value && json_object_array_add(array, value) != 0)
        allocated(NULL);
}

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
