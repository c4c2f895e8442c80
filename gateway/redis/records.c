#include "gateway/redis/records.h"

#include <string.h>

#include "gateway/redis/sharing.h"
#include "protocol/base/text.h"

#define LEFTOVER_MS DAY_MS
#define MAX_HISTORIES 100 /* of one submission */

extern const char save_job_script[], end_job_script[], adopt_jobs_script[], hand_over_script[];

static const char *const file_fields[STAGED_FILE_COUNT] = {
    [STAGED_LOG] = "file:log",
    [STAGED_DETAILS] = "file:details",
    [STAGED_GATEWAY_LOG] = "file:gateway-log",
};

/* Turns a reply into what the caller was promised. */
struct query {
    struct call call;
    struct call *command;
    const struct redis *redis;
    union {
        save_done_fn *saved;
        load_done_fn *loaded;
        list_done_fn *listed;
    };
    void *context;
};

bool staged_is_failure(const struct staged *staged)
{
    return json_has(staged->report, "infrastructureFailure");
}

bool staged_outlasts_delivery(const struct staged *staged)
{
    return !staged_is_failure(staged) || staged->is_final;
}

void staged_copy(struct staged *to, const struct staged *from)
{
    staged_clear(to);
    to->is_final = from->is_final;
    to->report = json_object_get(from->report);
    for (size_t i = 0; i < STAGED_FILE_COUNT; i++)
        to->files[i] = xstrdup(from->files[i]);
}

void staged_clear(struct staged *staged)
{
    json_object_put(staged->report);
    for (size_t i = 0; i < STAGED_FILE_COUNT; i++)
        free(staged->files[i]);
    *staged = (struct staged){0};
}

static void cancel_query(struct call *call)
{
    call_cancel(&((struct query *)call)->command);
    free(call);
}

static struct query *query_new(const struct redis *redis, void *context)
{
    struct query *query = xcalloc(1, sizeof *query);

    query->call.cancel = cancel_query;
    query->redis = redis;
    query->context = context;
    return query;
}

static void on_saved(void *context, const redisReply *reply)
{
    struct query *query = context;
    const char *answer = reply_text(reply);
    enum save_status status = SAVE_CUT_OFF;

    if (reply && reply->type == REDIS_REPLY_INTEGER)
        status = SAVE_DONE;
    else if (text_equal(answer, "missing"))
        status = SAVE_MISSING;
    else if (text_equal(answer, "foreign"))
        status = SAVE_FOREIGN;
    query->saved(query->context, status, status == SAVE_DONE ? reply->integer : 0);
    free(query);
}

static struct call *send_write(struct redis *redis, struct script *script, save_done_fn *done,
                               void *context)
{
    struct query *query = query_new(redis, context);

    query->saved = done;
    query->command = script_send(script, redis->link, on_saved, query);
    return &query->call;
}

static void add_job_keys(struct script *script, const char *id)
{
    script_key(script, "jobs", "");
    script_key(script, "job:", id);
    script_key(script, "private:job:", id);
}

static void add_common_fields(struct script *script, const struct job_summary *summary)
{
    script_field(script, "state", summary->state);
    script_field(script, "submissionId", summary->submission_id);
    script_field(script, "backend", summary->backend);
}

static void add_event(struct script *script, const struct redis *redis,
                      const struct job_summary *summary)
{
    script_field(script, "event", "job");
    script_field(script, "jobId", summary->id);
    add_common_fields(script, summary);
    script_field(script, "reason", summary->reason);
    script_field(script, "instance", redis->setup.instance_id);
    if (text_equal(summary->state, "failed"))
        script_number_field(script, "requeued", summary->is_requeued);
}

static void add_event_list(struct script *script, const struct redis *redis,
                           const struct job_summary *summary)
{
    if (!summary || !summary->reason)
        return;
    script_open_list(script);
    add_event(script, redis, summary);
    script_close_list(script);
}

static void add_public_fields(struct script *script, const struct redis *redis,
                              const struct job_summary *summary)
{
    add_common_fields(script, summary);
    script_field(script, "problemType", summary->problem_type);
    script_field(script, "language", summary->language);
    script_field(script, "owner", redis->setup.instance_id);
    script_number_field(script, "attempts", summary->attempts);
    script_number_field(script, "claimedAt", summary->claimed_at);
    script_number_field(script, "updatedAt", clock_wall_ms());
}

static void add_private_fields(struct script *script, const struct redis *redis,
                               const struct job_record *record)
{
    script_field(script, "story", record->history);
    script_field(script, "attached", record->attached ? "1" : NULL);
    if (record->claim) {
        script_field(script, "claim", record->claim);
        script_field(script, "server", redis->setup.config->server.url);
    }
    if (record->ticket)
        script_field(script, "ticket", record->ticket);
    if (record->staged) {
        json_object *report = record->staged->report;

        script_field(script, "report", report ? json_print(report) : NULL);
        script_field(script, "final", record->staged->is_final ? "1" : NULL);
        for (size_t i = 0; i < STAGED_FILE_COUNT; i++)
            script_field(script, file_fields[i], record->staged->files[i]);
    }
}

struct call *records_save(struct redis *redis, const struct job_record *record, enum save_mode mode,
                          save_done_fn *done, void *context)
{
    static const char *const modes[] = {
        [SAVE_TAKE] = "take", [SAVE_WHOLE] = "whole", [SAVE_CHANGE] = "change"};
    const struct job_summary *summary = &record->summary;
    struct script script = redis_script(redis, save_job_script);

    add_job_keys(&script, summary->id);
    script_key(&script, "index:held:", summary->submission_id);
    script_key(&script, "events", "");
    script_key(&script, "index:unjudged", "");
    script_text(&script, summary->id);
    script_text(&script, redis->setup.instance_id);
    script_text(&script, modes[mode]);
    script_number(&script, record->epoch);
    script_text(&script, sha256_of(record->lease_token, strlen(record->lease_token)).hex);
    script_number(&script, summary->claimed_at);
    script_number(&script, REDIS_MAX_EVENTS);
    script_pool_prefix(&script, "private:turn:");
    shares_add_job_name(&script, redis, summary->id);
    script_number(&script, SHARES_TURN_KEEP_MS);
    script_text(&script, summary->submission_id);

    script_open_list(&script);
    add_public_fields(&script, redis, summary);
    script_close_list(&script);
    script_open_list(&script);
    add_private_fields(&script, redis, record);
    script_close_list(&script);
    add_event_list(&script, redis, record->earlier);
    add_event_list(&script, redis, summary);
    return send_write(redis, &script, done, context);
}

struct call *records_end(struct redis *redis, const struct job_summary *summary,
                         const char *history, enum leftover leftover, save_done_fn *done,
                         void *context)
{
    static const char *const leftovers[] = {
        [KEEP_NOTHING] = "nothing", [KEEP_TICKET] = "ticket", [KEEP_RESULT] = "result"};
    struct script script = redis_script(redis, end_job_script);

    add_job_keys(&script, summary->id);
    script_key(&script, "index:held:", summary->submission_id);
    script_key(&script, "index:ended:", summary->id);
    script_key(&script, "history:", summary->submission_id);
    script_key(&script, "failures", "");
    script_key(&script, "events", "");
    script_prefix(&script, "");
    script_text(&script, summary->id);
    script_text(&script, summary->submission_id);
    script_text(&script, redis->setup.instance_id);
    script_text(&script, history);
    script_text(&script, summary->state);
    script_text(&script, leftovers[leftover]);
    script_number(&script, LEFTOVER_MS);
    script_number(&script, redis->history_ms);
    script_number(&script, redis->history_bytes);
    script_number(&script, MAX_HISTORIES);
    script_number(&script, REDIS_MAX_EVENTS);
    script_pool_prefix(&script, "private:slots:");
    shares_add_job_name(&script, redis, summary->id);
    add_event(&script, redis, summary);
    return send_write(redis, &script, done, context);
}

static int64_t number_of(const redisReply *hash, const char *name)
{
    const char *text = reply_field(hash, name);

    return text ? strtoll(text, NULL, 10) : 0;
}

static void on_loaded(void *context, const redisReply *reply)
{
    struct query *query = context;
    struct staged staged = {.report =
                                json_parse_stored(reply_field(reply, "report"), json_type_object),
                            .is_final = reply_field(reply, "final") != NULL};
    struct job_record record = {
        .epoch = number_of(reply, "epoch"),
        .crashes = number_of(reply, "crashes"),
        .is_ours = text_equal(reply_field(reply, "owner"), query->redis->setup.instance_id),
        .claim = reply_field(reply, "claim"),
        .history = reply_field(reply, "story"),
        .ticket = reply_field(reply, "ticket"),
        .staged = staged.report ? &staged : NULL,
        .attached = reply_field(reply, "attached") != NULL};

    for (size_t i = 0; i < STAGED_FILE_COUNT; i++)
        staged.files[i] = reply_field(reply, file_fields[i]);
    query->loaded(query->context, reply ? &record : NULL);
    json_object_put(staged.report);
    free(query);
}

struct call *records_load(struct redis *redis, const char *job_id, load_done_fn *done,
                          void *context)
{
    struct query *query = query_new(redis, context);
    struct string_list command = {0};

    string_list_add(&command, "HGETALL");
    string_list_printf(&command, "%s:private:job:%s", redis->setup.config->redis.namespace, job_id);
    query->loaded = done;
    query->command = link_send(redis->link, &command, on_loaded, query);
    string_list_clear(&command);
    return &query->call;
}

static void on_listed(void *context, const redisReply *reply)
{
    struct query *query = context;
    struct string_list ids = {0};

    for (size_t i = 0; reply_text(reply_item(reply, i)); i++)
        string_list_add(&ids, reply_text(reply_item(reply, i)));
    query->listed(query->context, reply ? &ids : NULL);
    string_list_clear(&ids);
    free(query);
}

struct call *records_adopt(struct redis *redis, struct adoption adoption, list_done_fn *done,
                           void *context)
{
    struct query *query = query_new(redis, context);
    struct script script = redis_script(redis, adopt_jobs_script);

    script_key(&script, "jobs", "");
    script_text(&script, redis->setup.instance_id);
    script_number(&script, adoption.has_restarted);
    script_number(&script, adoption.takes_orphans);
    script_prefix(&script, "job:");
    script_prefix(&script, "private:job:");
    script_prefix(&script, "instance:");
    script_prefix(&script, "index:held:");
    script_text(&script, redis->setup.config->server.url);
    script_number(&script, LEFTOVER_MS);
    query->listed = done;
    query->command = script_send(&script, redis->link, on_listed, query);
    return &query->call;
}

void records_hand_over(struct redis *redis, const char *job_id, const char *taker)
{
    struct script script = redis_script(redis, hand_over_script);

    add_job_keys(&script, job_id);
    script_key(&script, "private:departures", "");
    script_text(&script, redis->setup.instance_id);
    script_text(&script, taker);
    script_send(&script, redis->link, NULL, NULL);
}
