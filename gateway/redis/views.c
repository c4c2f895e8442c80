/* The views of what is held now, and of the streams. */
#include "gateway/redis/views.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "gateway/redis/figures.h"
#include "gateway/redis/finding_list.h"
#include "gateway/redis/journal.h"
#include "gateway/redis/reading.h"
#include "gateway/redis/redis.h"
#include "gateway/redis/replies.h"
#include "protocol/base/text.h"

#define PAGE_SIZE 250
#define ID_PART_DIGITS 18 /* any such number fits the half of a stream's id */

extern const char view_overview_script[], view_job_ids_script[], view_jobs_script[],
    view_stories_script[], view_stream_script[], view_comparisons_script[];

static json_object *read_pool(const redisReply *reply)
{
    json_object *pool = json_new_object(), *instances = json_new_array(), *slots = json_new_array();

    reply_append_hashes(instances, reply_item(reply, 1));
    reply_append_hashes(slots, reply_item(reply, 2));
    json_set_string(pool, "name", reply_text(reply_item(reply, 0)));
    json_set(pool, "instances", instances);
    json_set(pool, "slots", slots);
    return pool;
}

static void take_overview(struct reading *reading, const redisReply *reply)
{
    json_object *document = reading->document;

    json_set_string(document, "fingerprint", reply_text(reply_item(reply, 0)));
    json_set_int(document, "heldJobs", reply_item(reply, 1)->integer);
    json_set(document, "control", reply_read_objects(reply_item(reply, 2)));
    reply_append_hashes(reading_add_list(reading, "instances"), reply_item(reply, 3));
    reply_append_hashes(reading_add_list(reading, "backends"), reply_item(reply, 4));
    json_set_int(document, "needRejudge", reply_item(reply, 6)->integer);
    if (reply_item(reply_item(reply, 5), 0))
        json_set(document, "pool", read_pool(reply_item(reply, 5)));
    finding_list_gather(document, reply_text(reply_item(reply, 7)));
}

static void ask_overview(struct reading *reading)
{
    struct script script = script_begin(view_overview_script, reading->namespace);

    script_key(&script, "instances", "");
    script_key(&script, "backends", "");
    script_key(&script, "jobs", "");
    script_key(&script, "private:fingerprint", "");
    script_key(&script, "control", "");
    script_key(&script, "pool", "");
    script_key(&script, "index:unjudged", "");
    script_prefix(&script, "instance:");
    script_prefix(&script, "backend:");
    reading_ask(reading, &script, take_overview);
}

static void ask_more_jobs(struct reading *reading);

static void take_jobs(struct reading *reading, const redisReply *reply)
{
    reply_append_hashes(reading->items, reply);
    ask_more_jobs(reading);
}

static void ask_more_jobs(struct reading *reading)
{
    size_t end = MIN(reading->position + PAGE_SIZE, json_object_array_length(reading->scratch));

    if (reading->position == end)
        return;
    struct script script = script_begin(view_jobs_script, reading->namespace);
    script_prefix(&script, "job:");
    while (reading->position < end)
        script_text(&script, json_object_get_string(
                                 json_object_array_get_idx(reading->scratch, reading->position++)));
    reading_ask(reading, &script, take_jobs);
}

static void take_job_ids(struct reading *reading, const redisReply *reply)
{
    const redisReply *ids = reply_item(reply, 1);
    const char *trial;

    json_set_int(reading->document, "heldJobs", reply_item(reply, 0)->integer);
    reading->items = reading_add_list(reading, "jobs");
    reading->scratch = json_new_array();

    json_object *trials = reading_add_list(reading, "trials");
    for (size_t i = 0; (trial = reply_text(reply_item(reply_item(reply, 2), i))); i++)
        if (*trial)
            json_append(trials, json_parse_stored(trial, json_type_object));
    for (size_t i = 0; reply_item(ids, i); i++)
        json_append(reading->scratch, json_new_string(reply_text(reply_item(ids, i))));
    ask_more_jobs(reading);
}

/* The ids are read at one instant, since ranks shift whenever a job ends. */
static void ask_jobs(struct reading *reading)
{
    struct script script = script_begin(view_job_ids_script, reading->namespace);

    script_key(&script, "jobs", "");
    script_key(&script, "instances", "");
    script_number(&script, reading->view.limit - 1);
    script_prefix(&script, "instance:");
    reading_ask(reading, &script, take_job_ids);
}

static void keep_history(struct reading *reading, json_object *history)
{
    if (text_equal(json_member_string(history, "jobId"), reading->view.id) ||
        text_equal(json_member_string(history, "submissionId"), reading->view.id))
        json_append(reading->items, history);
    else
        json_object_put(history);
}

static void take_histories(struct reading *reading, const redisReply *reply)
{
    const redisReply *item;

    for (size_t i = 0; (item = reply_item(reply_item(reply, 0), i)); i++)
        keep_history(reading, json_parse_stored(reply_text(item), json_type_object));
    for (size_t i = 0; (item = reply_item(reply_item(reply, 1), i)); i++) {
        json_object *history = reply_read_fields(reply_item(item, 0));
        json_object *steps = json_parse_stored(reply_text(reply_item(item, 1)), json_type_array);

        json_set(history, "steps", steps ? steps : json_new_array());
        keep_history(reading, history);
    }

    size_t count = json_object_array_length(reading->items);
    if (reading->view.limit && count > (size_t)reading->view.limit) {
        json_object_array_del_idx(reading->items, 0, count - (size_t)reading->view.limit);
        json_set_bool(reading->document, "more", true);
    }
}

static void ask_histories(struct reading *reading)
{
    const char *id = view_only_match(reading->document);
    bool has_several = !id && json_object_array_length(reading->items) > 0;

    text_replace((char **)&reading->view.id, id);
    if (!has_several)
        json_object_object_del(reading->document, "matches");
    reading->items = reading_add_list(reading, "stories");
    if (!reading->view.id)
        return;

    struct script script = script_begin(view_stories_script, reading->namespace);
    script_text(&script, reading->view.id);
    script_prefix(&script, "job:");
    script_prefix(&script, "private:job:");
    script_prefix(&script, "history:");
    script_prefix(&script, "index:held:");
    script_prefix(&script, "index:ended:");
    reading_ask(reading, &script, take_histories);
}

static void find_histories(struct reading *reading)
{
    reading->then = ask_histories;
    reading_find_ids(reading);
}

/* Redis answers a malformed id with an error, which would take the link down. */
bool view_is_entry_id(const char *text)
{
    size_t digits = text ? strspn(text, "0123456789") : 0;

    return digits > 0 && digits <= ID_PART_DIGITS && text[digits] == '-' &&
           text_is_made_of(text + digits + 1, "0123456789", ID_PART_DIGITS);
}

static bool has_enough(const struct reading *reading)
{
    return reading->view.limit &&
           json_object_array_length(reading->items) >= (size_t)reading->view.limit;
}

static size_t page_size(const struct reading *reading)
{
    return reading->view.limit && reading->view.limit < PAGE_SIZE ? (size_t)reading->view.limit + 1
                                                                  : PAGE_SIZE;
}

static void turn_round(json_object *document, const char *name, json_object *items)
{
    json_object *turned = json_new_array();

    for (size_t i = json_object_array_length(items); i > 0; i--)
        json_append(turned, json_object_get(json_object_array_get_idx(items, i - 1)));
    json_set(document, name, turned);
}

static const char *list_name(const struct reading *reading)
{
    enum view_kind kind = reading->view.kind;

    return kind == VIEW_FAILURES ? "failures" : kind == VIEW_DIFFERENCES ? "differences" : "events";
}

/* The id or the time at which the range starts. */
static char *range_start(const struct view *view)
{
    return view_is_entry_id(view->id) && strtoll(view->id, NULL, 10) >= view->since_ms
               ? xstrdup(view->id)
               : xasprintf("%" PRId64, view->since_ms);
}

static void note_dropped(struct reading *reading, const char *oldest_id)
{
    char *start = range_start(&reading->view);
    int64_t kept_since = strtoll(oldest_id, NULL, 10);

    if (kept_since > strtoll(start, NULL, 10) && !json_has(reading->document, "keptSince"))
        json_set_int(reading->document, "keptSince", kept_since);
    free(start);
}

static void ask_entries(struct reading *reading);

/* Before Redis 6.2 a range includes both its ends, so those are passed over here. Where the stream
 * of all events ends, the journal may still have older ones. */
static void take_entries(struct reading *reading, const redisReply *reply)
{
    const redisReply *page = reply_item(reply, 1), *entry;
    bool has_more = false;

    for (size_t i = 0; !has_more && (entry = reply_item(page, i)); i++) {
        const char *id = reply_text(reply_item(entry, 0));
        bool is_new = !text_equal(id, reading->cursor) && !text_equal(id, reading->view.id);

        has_more = is_new && has_enough(reading);
        if (is_new && !has_more)
            json_append(reading->items, reply_read_entry(entry));
        text_replace(&reading->cursor, id);
    }
    if (has_more) {
        json_set_bool(reading->document, "more", true);
    } else if (page->elements == page_size(reading)) {
        ask_entries(reading);
    } else {
        note_dropped(reading, reply_text(reply_item(reply, 0)));
        if (text_equal(reading->source, "events") && (reading->cursor || reading->view.until_ms)) {
            reading->source = "journal";
            ask_entries(reading);
        }
    }
    if (!reading->command)
        turn_round(reading->document, list_name(reading), reading->items);
}

static void ask_entries(struct reading *reading)
{
    struct script script = script_begin_on_history(view_stream_script, reading->namespace);
    char *start = range_start(&reading->view);

    script_text(&script, reading->source);
    if (reading->cursor || !reading->view.until_ms)
        script_text(&script, reading->cursor ? reading->cursor : "+");
    else
        script_number(&script, reading->view.until_ms);
    script_text(&script, start);
    script_number(&script, (int64_t)page_size(reading));
    script_number(&script,
                  text_equal(reading->source, "journal") ? JOURNAL_MAX_ENTRIES : REDIS_MAX_EVENTS);
    reading_ask(reading, &script, take_entries);
    free(start);
}

static void list_entries(struct reading *reading)
{
    reading->items = reading_add_list(reading, list_name(reading));
    reading->source = reading->view.kind == VIEW_JOURNAL ? "journal" : list_name(reading);
    ask_entries(reading);
}

static void take_comparisons(struct reading *reading, const redisReply *reply)
{
    json_set_int(reading->document, "compared", reply_item(reply, 0)->integer);
    json_set_int(reading->document, "skipped", reply_item(reply, 1)->integer);
    list_entries(reading);
}

static void ask_comparisons(struct reading *reading)
{
    struct script script = script_begin(view_comparisons_script, reading->namespace);

    script_key(&script, "private:comparisons", "");
    script_number(&script, reading->view.since_ms);
    reading_ask(reading, &script, take_comparisons);
}

struct call *view_read(struct link *link, const char *namespace, const struct view *view,
                       view_done_fn *done, void *context)
{
    static reading_step_fn *const beginnings[] = {
        [VIEW_OVERVIEW] = ask_overview,      [VIEW_JOBS] = ask_jobs,
        [VIEW_HISTORIES] = find_histories,   [VIEW_FAILURES] = list_entries,
        [VIEW_EVENTS] = list_entries,        [VIEW_DIFFERENCES] = ask_comparisons,
        [VIEW_JOURNAL] = list_entries,       [VIEW_RESULTS] = reading_list_results,
        [VIEW_FAILED] = reading_list_failed, [VIEW_IDS] = reading_find_ids,
        [VIEW_HELD_IDS] = reading_find_ids,
    };

    if (view->kind == VIEW_FIGURES)
        return figures_read(link, namespace, view, done, context);
    struct reading *reading = reading_new(link, namespace, view, done, context);

    beginnings[view->kind](reading);
    return &reading->call;
}
