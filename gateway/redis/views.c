/* A long view is read a page at a time, so that it holds up neither Redis nor the loop. */
#include "gateway/redis/views.h"

#include <string.h>
#include <sys/param.h>

#include "gateway/redis/replies.h"
#include "gateway/redis/script.h"
#include "protocol/base/text.h"

#define PAGE_SIZE 250
#define ID_PART_DIGITS 18 /* any such number fits the half of a stream's id */

extern const char view_overview_script[], view_job_ids_script[], view_jobs_script[],
    view_stories_script[], view_stream_script[], view_comparisons_script[];

struct reading {
    struct call call;
    struct call *command;
    void (*take)(struct reading *reading, const redisReply *reply);

    struct link *link;
    char *namespace;
    struct view view; /* less its id */
    char *id;

    json_object *document;
    json_object *items;   /* the document's list, which grows with each page */
    json_object *job_ids; /* the jobs to read, from `next_job` on */
    size_t next_job;
    char *cursor; /* the oldest entry of a stream that has been read */

    view_done_fn *done;
    void *context;
};

static void cancel_reading(struct call *call)
{
    struct reading *reading = (struct reading *)call;

    call_cancel(&reading->command);
    json_object_put(reading->document);
    json_object_put(reading->job_ids);
    free(reading->cursor);
    free(reading->id);
    free(reading->namespace);
    free(reading);
}

/* The reading is over once a reply leads to no further command. */
static void on_reply(void *context, const redisReply *reply)
{
    struct reading *reading = context;

    reading->command = NULL;
    if (reply)
        reading->take(reading, reply);
    if (reading->command)
        return;
    reading->done(reading->context, reply ? reading->document : NULL);
    cancel_reading(&reading->call);
}

static void ask(struct reading *reading, struct script *script,
                void (*take)(struct reading *reading, const redisReply *reply))
{
    reading->take = take;
    reading->command = script_send(script, reading->link, on_reply, reading);
}

static json_object *add_list(json_object *document, const char *name)
{
    json_object *list = json_new_array();

    json_set(document, name, list);
    return list;
}

static json_object *read_pool(const redisReply *reply)
{
    json_object *pool = json_new_object();

    json_set_string(pool, "name", reply_text(reply_item(reply, 0)));
    reply_append_hashes(add_list(pool, "instances"), reply_item(reply, 1));
    reply_append_hashes(add_list(pool, "slots"), reply_item(reply, 2));
    return pool;
}

static void take_overview(struct reading *reading, const redisReply *reply)
{
    json_object *document = reading->document;

    json_set_string(document, "fingerprint", reply_text(reply_item(reply, 0)));
    json_set_int(document, "heldJobs", reply_item(reply, 1)->integer);
    json_set(document, "control", reply_read_objects(reply_item(reply, 2)));
    reply_append_hashes(add_list(document, "instances"), reply_item(reply, 3));
    reply_append_hashes(add_list(document, "backends"), reply_item(reply, 4));
    if (reply_item(reply_item(reply, 5), 0))
        json_set(document, "pool", read_pool(reply_item(reply, 5)));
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
    script_prefix(&script, "instance:");
    script_prefix(&script, "backend:");
    ask(reading, &script, take_overview);
}

static void ask_more_jobs(struct reading *reading);

static void take_jobs(struct reading *reading, const redisReply *reply)
{
    reply_append_hashes(reading->items, reply);
    ask_more_jobs(reading);
}

static void ask_more_jobs(struct reading *reading)
{
    size_t end = MIN(reading->next_job + PAGE_SIZE, json_object_array_length(reading->job_ids));

    if (reading->next_job == end)
        return;
    struct script script = script_begin(view_jobs_script, reading->namespace);
    script_prefix(&script, "job:");
    while (reading->next_job < end)
        script_text(&script, json_object_get_string(
                                 json_object_array_get_idx(reading->job_ids, reading->next_job++)));
    ask(reading, &script, take_jobs);
}

static void take_job_ids(struct reading *reading, const redisReply *reply)
{
    const redisReply *ids = reply_item(reply, 1);

    json_set_int(reading->document, "heldJobs", reply_item(reply, 0)->integer);
    reading->items = add_list(reading->document, "jobs");
    reading->job_ids = json_new_array();
    for (size_t i = 0; reply_item(ids, i); i++)
        json_append(reading->job_ids, json_new_string(reply_text(reply_item(ids, i))));
    ask_more_jobs(reading);
}

/* The ids are read at one instant, since ranks shift whenever a job ends. */
static void ask_jobs(struct reading *reading)
{
    struct script script = script_begin(view_job_ids_script, reading->namespace);

    script_key(&script, "jobs", "");
    script_number(&script, reading->view.limit - 1);
    ask(reading, &script, take_job_ids);
}

static void keep_history(struct reading *reading, json_object *history)
{
    if (text_equal(json_member_string(history, "jobId"), reading->id) ||
        text_equal(json_member_string(history, "submissionId"), reading->id))
        json_append(reading->items, history);
    else
        json_object_put(history);
}

static void take_histories(struct reading *reading, const redisReply *reply)
{
    const redisReply *item;

    reading->items = add_list(reading->document, "stories");
    for (size_t i = 0; (item = reply_item(reply_item(reply, 0), i)); i++)
        keep_history(reading, json_parse_stored(reply_text(item), json_type_object));
    for (size_t i = 0; (item = reply_item(reply_item(reply, 1), i)); i++) {
        json_object *history = reply_read_fields(reply_item(item, 0));
        json_object *steps = json_parse_stored(reply_text(reply_item(item, 1)), json_type_array);

        json_set(history, "steps", steps ? steps : json_new_array());
        keep_history(reading, history);
    }

    size_t count = json_object_array_length(reading->items);
    if (reading->view.limit && count > (size_t)reading->view.limit)
        json_object_array_del_idx(reading->items, 0, count - (size_t)reading->view.limit);
}

static void ask_histories(struct reading *reading)
{
    struct script script = script_begin(view_stories_script, reading->namespace);

    script_text(&script, reading->id);
    script_prefix(&script, "job:");
    script_prefix(&script, "private:job:");
    script_prefix(&script, "history:");
    script_prefix(&script, "index:held:");
    script_prefix(&script, "index:ended:");
    ask(reading, &script, take_histories);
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

static const char *stream_name(const struct reading *reading)
{
    static const char *const names[] = {
        [VIEW_FAILURES] = "failures", [VIEW_EVENTS] = "events", [VIEW_DIFFERENCES] = "differences"};

    return names[reading->view.kind];
}

static void ask_entries(struct reading *reading);

/* Before Redis 6.2 a range includes both its ends, so those are passed over here. */
static void take_entries(struct reading *reading, const redisReply *reply)
{
    const redisReply *entry;

    for (size_t i = 0; !has_enough(reading) && (entry = reply_item(reply, i)); i++) {
        const char *id = reply_text(reply_item(entry, 0));

        if (!text_equal(id, reading->cursor) && !text_equal(id, reading->id))
            json_append(reading->items, reply_read_entry(entry));
        text_replace(&reading->cursor, id);
    }
    if (reply->elements == page_size(reading) && !has_enough(reading))
        ask_entries(reading);
    else
        turn_round(reading->document, stream_name(reading), reading->items);
}

static void ask_entries(struct reading *reading)
{
    struct script script = script_begin(view_stream_script, reading->namespace);

    if (!reading->items)
        reading->items = add_list(reading->document, stream_name(reading));
    script_key(&script, stream_name(reading), "");
    script_text(&script, reading->cursor ? reading->cursor : "+");
    if (view_is_entry_id(reading->id) && strtoll(reading->id, NULL, 10) >= reading->view.since_ms)
        script_text(&script, reading->id);
    else
        script_number(&script, reading->view.since_ms);
    script_number(&script, (int64_t)page_size(reading));
    if (reading->view.kind == VIEW_FAILURES) {
        script_prefix(&script, "history:");
        script_prefix(&script, "index:held:");
    }
    ask(reading, &script, take_entries);
}

static void take_comparisons(struct reading *reading, const redisReply *reply)
{
    json_set_int(reading->document, "compared", reply_item(reply, 0)->integer);
    json_set_int(reading->document, "skipped", reply_item(reply, 1)->integer);
    ask_entries(reading);
}

static void ask_comparisons(struct reading *reading)
{
    struct script script = script_begin(view_comparisons_script, reading->namespace);

    script_key(&script, "private:comparisons", "");
    script_number(&script, reading->view.since_ms);
    ask(reading, &script, take_comparisons);
}

struct call *view_read(struct link *link, const char *namespace, const struct view *view,
                       view_done_fn *done, void *context)
{
    static void (*const beginnings[])(struct reading * reading) = {
        [VIEW_OVERVIEW] = ask_overview,   [VIEW_JOBS] = ask_jobs,
        [VIEW_HISTORIES] = ask_histories, [VIEW_FAILURES] = ask_entries,
        [VIEW_EVENTS] = ask_entries,      [VIEW_DIFFERENCES] = ask_comparisons,
    };
    struct reading *reading = xcalloc(1, sizeof *reading);

    *reading = (struct reading){
        .call = {cancel_reading},
        .link = link,
        .namespace = xstrdup(namespace),
        .view = {view->kind, NULL, MAX(view->since_ms, 0), MAX(view->limit, 0)},
        .id = xstrdup(view->id ? view->id : ""),
        .document = json_new_object(),
        .done = done,
        .context = context,
    };
    beginnings[view->kind](reading);
    return &reading->call;
}
