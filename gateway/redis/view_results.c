/* The views of the index that shared/history.lua keeps: the latest result of each submission, and
 * the submissions that have failed. Each first makes sure that the index has all the stories. */
#include <string.h>
#include <sys/param.h>

#include "gateway/redis/reading.h"
#include "gateway/redis/upkeep.h"
#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

#define IDS_PER_PAGE 250
#define MAX_SEEN 100
#define MAX_CAUSES 50
#define END_OF_TIME_MS INT64_C(99999999999999) /* Lua's numbers are exact so far */

extern const char view_results_script[];

static void ask_index(struct reading *reading, const char *cursor);

static void take_index(struct reading *reading, const redisReply *reply)
{
    const char *cursor = reply_text(reply);
    bool is_denied = text_equal(cursor, UPKEEP_DENIED), is_whole = text_equal(cursor, "0");

    if (!is_whole && !is_denied && reading->view.awaits_index) {
        ask_index(reading, cursor);
        return;
    }
    if (is_denied)
        json_set_string(reading->document, "warning", UPKEEP_DENIED_WARNING);
    else if (!is_whole)
        json_set_bool(reading->document, "isIndexing", true);
    reading->then(reading);
}

static void ask_index(struct reading *reading, const char *cursor)
{
    struct script script = upkeep_index_script(reading->namespace, cursor, false);

    reading_ask(reading, &script, take_index);
}

static int64_t number_in(json_object *object, const char *name)
{
    int64_t number = 0;

    json_member_int(object, name, &number);
    return number;
}

/* Causes. */

/* Words with a digit are ids, times and counts, which differ between failures of one cause. */
static char *cause_key(const char *backend, const char *reason)
{
    struct buffer key = {0};

    buffer_printf(&key, "%s:", backend ? backend : "");
    for (const char *word = reason; word && *word;) {
        size_t length = MAX(strcspn(word, " "), 1);

        if (strcspn(word, "0123456789") >= length)
            buffer_add(&key, word, length);
        word += length;
    }
    return buffer_take(&key);
}

/* The newest failure comes first, and gives the cause its words. */
static void count_cause(json_object *causes, json_object *failure)
{
    const char *backend = json_member_string(failure, "backend");
    const char *reason = json_member_string(failure, "reason");
    char *key = cause_key(backend, reason);
    json_object *cause = json_member(causes, key, json_type_object);

    if (!cause) {
        cause = json_new_object();
        json_set_string(cause, "backend", backend);
        json_set_string(cause, "reason", reason ? reason : "");
        json_set_int(cause, "lastAt", number_in(failure, "at"));
        json_set(causes, key, cause);
    }
    json_set_int(cause, "firstAt", number_in(failure, "at"));
    json_set_int(cause, "count", number_in(cause, "count") + 1);
    free(key);
}

static void add_command(json_object *cause)
{
    const char *backend = json_member_string(cause, "backend");
    bool is_plain = backend && text_is_made_of(backend, TEXT_ALPHANUMERIC "-_.", SIZE_MAX);
    char *command = xasprintf("aj-gateway rejudge --failed%s%s --since %s --until %s",
                              is_plain ? " --backend " : "", is_plain ? backend : "",
                              clock_format(number_in(cause, "firstAt")).text,
                              clock_format(number_in(cause, "lastAt")).text);

    json_set_string(cause, "command", command);
    free(command);
}

static int compare_causes(const void *a, const void *b)
{
    json_object *first = *(json_object *const *)a, *second = *(json_object *const *)b;
    int64_t lead = number_in(second, "count") - number_in(first, "count");

    if (!lead)
        lead = number_in(second, "lastAt") - number_in(first, "lastAt");
    return (lead > 0) - (lead < 0);
}

static void list_causes(struct reading *reading)
{
    json_object *causes = reading_add_list(reading, "causes");
    int64_t total = 0;

    json_object_object_foreach (reading->scratch, key, cause) {
        (void)key;
        add_command(cause);
        total += number_in(cause, "count");
        json_append(causes, json_object_get(cause));
    }
    json_set_int(reading->document, "needRejudge", total);
    json_object_array_sort(causes, compare_causes);

    size_t count = json_object_array_length(causes);
    if (count > MAX_CAUSES) {
        json_object_array_del_idx(causes, MAX_CAUSES, count - MAX_CAUSES);
        json_set_bool(reading->document, "moreCauses", true);
    }
}

/* Pages. */

static bool is_counting(const struct reading *reading)
{
    return text_equal(reading->source, "unjudged");
}

static void take_row(struct reading *reading, json_object *row)
{
    const struct view *view = &reading->view;
    json_object *failure = json_member(row, "failure", json_type_object);
    bool needs_rejudge = text_equal(json_member_string(failure, "now"), "needsRejudge");

    if (view->kind == VIEW_FAILED && needs_rejudge != is_counting(reading))
        return;
    if (is_counting(reading))
        count_cause(reading->scratch, failure);
    if (view->limit && reading->count++ >= (size_t)view->limit)
        json_set_bool(reading->document, "more", true);
    else if (view->take_result)
        view->take_result(view->context, row);
    else
        json_append(reading->items, json_object_get(row));
}

static void add_seen(json_object *seen, const char *name, const redisReply *values)
{
    json_object *list = json_member(seen, name, json_type_array);
    const char *value;

    if (!list)
        json_set(seen, name, list = json_new_array());
    for (size_t i = 0; (value = reply_text(reply_item(values, i))); i++) {
        size_t count = json_object_array_length(list), at = 0;

        while (at < count &&
               !text_equal(json_object_get_string(json_object_array_get_idx(list, at)), value))
            at++;
        if (at == count && count < MAX_SEEN)
            json_append(list, json_new_string(value));
    }
}

static void ask_page(struct reading *reading, int64_t newest, int64_t skipped);

static void ask_first_page(struct reading *reading)
{
    ask_page(reading, reading->view.until_ms ? reading->view.until_ms : END_OF_TIME_MS, 0);
}

static void take_page(struct reading *reading, const redisReply *reply)
{
    static const char *const kinds[] = {"backends", "verdicts", "languages"};
    const struct view *view = &reading->view;
    json_object *seen = json_member(reading->document, "seen", json_type_object);
    int64_t kept_since = reply_item(reply, 2)->integer;
    const char *text;

    for (size_t i = 0; (text = reply_text(reply_item(reply_item(reply, 0), i))); i++) {
        json_object *row = json_parse_stored(text, json_type_object);

        if (row)
            take_row(reading, row);
        json_object_put(row);
    }
    for (size_t i = 0; seen && i < COUNT_OF(kinds); i++)
        add_seen(seen, kinds[i], reply_item(reply_item(reply, 1), i));
    if (kept_since > view->since_ms)
        json_set_int(reading->document, "keptSince", kept_since);

    if (json_has(reading->document, "more") && !is_counting(reading))
        return;
    if (reply_item(reply, 4)) {
        ask_page(reading, reply_item(reply, 3)->integer, reply_item(reply, 4)->integer);
    } else if (is_counting(reading)) {
        list_causes(reading);
        reading->source = "failed";
        ask_first_page(reading);
    } else if (view->submissions && reading->position < view->submissions->count) {
        ask_first_page(reading);
    }
}

static void ask_page(struct reading *reading, int64_t newest, int64_t skipped)
{
    const struct view *view = &reading->view;
    struct script script = script_begin_on_history(view_results_script, reading->namespace);

    script_text(&script, reading->source);
    script_number(&script, newest);
    script_number(&script, skipped);
    script_number(&script, view->since_ms);
    script_text(&script, view->filter.backend);
    script_text(&script, view->filter.verdict);
    script_text(&script, view->filter.language);
    script_number(&script, view->filter.failed);
    if (view->submissions) {
        size_t end = MIN(reading->position + IDS_PER_PAGE, view->submissions->count);

        script_text(&script, NULL); /* so that an empty list is not taken for none */
        while (reading->position < end)
            script_text(&script, view->submissions->items[reading->position++]);
    }
    reading_ask(reading, &script, take_page);
}

static void begin(struct reading *reading, const char *index)
{
    reading->items = reading_add_list(reading, "submissions");
    reading->source = index;
    reading->then = ask_first_page;
    if (reading->view.submissions)
        ask_first_page(reading);
    else
        ask_index(reading, "0");
}

void reading_list_results(struct reading *reading)
{
    json_set(reading->document, "seen", json_new_object());
    begin(reading, reading->view.filter.failed ? "failed" : "finished");
}

void reading_list_failed(struct reading *reading)
{
    reading->scratch = json_new_object();
    begin(reading, "unjudged");
}
