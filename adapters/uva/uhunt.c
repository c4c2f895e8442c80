#include "adapters/uva/uhunt.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "adapters/uva/problem_type.h"
#include "protocol/base/text.h"

#define NAME_BYTES 1024
#define LARGEST_NUMBER (INT64_C(1) << 40) /* far above any id or time, and safe to add to */
#define STATUS_UNAVAILABLE 0

/* The places in a row of `p`. */
enum {
    PROBLEM_NUMBER = 1,
    PROBLEM_TITLE = 2,
    PROBLEM_TIME_LIMIT = 19,
    PROBLEM_STATUS = 20
};

static bool not_uhunt(struct error *error, const char *wanted)
{
    return error_set(error, "the answer from `api_url` is not uHunt's %s", wanted);
}

static json_object *cell(json_object *row, size_t index, json_type type)
{
    json_object *value =
        json_object_is_type(row, json_type_array) ? json_object_array_get_idx(row, index) : NULL;

    return json_object_is_type(value, type) ? value : NULL;
}

static bool read_cell(json_object *row, size_t index, int64_t *number)
{
    json_object *value = cell(row, index, json_type_int);

    *number = json_object_get_int64(value);
    return value && *number > -LARGEST_NUMBER && *number < LARGEST_NUMBER;
}

static bool read_row(json_object *cells, struct uva_row *row)
{
    return read_cell(cells, 0, &row->sid) && read_cell(cells, 1, &row->pid) &&
           read_cell(cells, 2, &row->verdict) && read_cell(cells, 3, &row->runtime_ms) &&
           read_cell(cells, 4, &row->time) && read_cell(cells, 5, &row->language);
}

static int compare_rows(const void *left, const void *right)
{
    const struct uva_row *a = left, *b = right;

    return (a->sid > b->sid) - (a->sid < b->sid);
}

bool uva_read_listing(json_object *document, struct uva_listing *listing, struct error *error)
{
    json_object *rows = json_member(document, "subs", json_type_array);

    *listing = (struct uva_listing){0};
    if (rows) {
        size_t count = json_object_array_length(rows);

        listing->username = json_member_text(document, "uname", NAME_BYTES);
        listing->rows = xcalloc(count + 1, sizeof *listing->rows);
        for (size_t i = 0; i < count; i++)
            listing->count +=
                read_row(json_object_array_get_idx(rows, i), &listing->rows[listing->count]);
        listing->unreadable = count - listing->count;
        qsort(listing->rows, listing->count, sizeof *listing->rows, compare_rows);
    }
    return rows || not_uhunt(error, "list of submissions");
}

void uva_listing_clear(struct uva_listing *listing)
{
    free(listing->username);
    free(listing->rows);
    *listing = (struct uva_listing){0};
}

const struct uva_row *uva_listing_find(const struct uva_listing *listing, int64_t sid)
{
    const struct uva_row key = {.sid = sid};

    return bsearch(&key, listing->rows, listing->count, sizeof key, compare_rows);
}

/* A bare number or `null` is no document to json_parse(), so it is read as a list's only item. */
static json_object *parse_as_list(const struct buffer *body)
{
    if (!json_is_small(body->data, body->length))
        return NULL;

    char *text = xasprintf("[%s]", buffer_text(body));
    json_object *list = json_parse_stored(text, json_type_array);

    free(text);
    if (list && json_object_array_length(list) == 1)
        return list;
    json_object_put(list);
    return NULL;
}

bool uva_read_user_id(const struct buffer *body, int64_t *id, struct error *error)
{
    json_object *list = parse_as_list(body);
    bool ok = read_cell(list, 0, id) && *id >= 0;

    json_object_put(list);
    return ok || not_uhunt(error, "id of an account");
}

static bool is_nothing(json_object *value)
{
    return !value ||
           (json_object_is_type(value, json_type_object) && json_object_object_length(value) == 0);
}

bool uva_read_pid(const struct buffer *body, int64_t problem, int64_t *pid, struct error *error)
{
    json_object *list = parse_as_list(body);
    json_object *found = cell(list, 0, json_type_object);
    int64_t number, status = STATUS_UNAVAILABLE;
    bool ok = (list && is_nothing(json_object_array_get_idx(list, 0))) ||
              (json_member_int(found, "num", &number) && number == problem &&
               json_member_int(found, "pid", pid) && json_member_int(found, "status", &status));

    if (status == STATUS_UNAVAILABLE)
        *pid = 0;
    json_object_put(list);
    return ok || not_uhunt(error, "description of the problem");
}

bool uva_read_feed(json_object *document, int64_t *newest_time, struct error *error)
{
    bool ok = json_object_is_type(document, json_type_array);

    *newest_time = 0;
    for (size_t i = 0; ok && i < json_object_array_length(document); i++) {
        json_object *about =
            json_member(cell(document, i, json_type_object), "msg", json_type_object);
        int64_t time;

        if (json_member_int(about, "sbt", &time))
            *newest_time = MAX(*newest_time, time);
    }
    return ok || not_uhunt(error, "live feed");
}

static bool add_problem(json_object *row, struct catalog *catalog)
{
    const char *title = json_object_get_string(cell(row, PROBLEM_TITLE, json_type_string));
    int64_t number, time_ms, status;

    if (!read_cell(row, PROBLEM_NUMBER, &number) || number <= 0 ||
        !read_cell(row, PROBLEM_TIME_LIMIT, &time_ms) || !read_cell(row, PROBLEM_STATUS, &status))
        return false;
    if (status != STATUS_UNAVAILABLE)
        *catalog_add(catalog) = (struct catalog_entry){
            .id = xasprintf("%" PRId64, number),
            .name = title ? text_clean(title, strlen(title), NAME_BYTES) : NULL,
            .time_ms = MAX(time_ms, 0),
            .props = uva_props(number)};
    return true;
}

bool uva_read_problems(json_object *document, struct catalog *catalog, struct error *error)
{
    bool ok = json_object_is_type(document, json_type_array);

    for (size_t i = 0; ok && i < json_object_array_length(document); i++)
        ok = add_problem(json_object_array_get_idx(document, i), catalog);
    return ok || not_uhunt(error, "list of problems");
}
