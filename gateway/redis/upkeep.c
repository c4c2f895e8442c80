#include "gateway/redis/upkeep.h"

#include <sys/param.h>

#include "protocol/base/text.h"
#include "protocol/base/timer.h"

#define ROUND_MS MINUTE_MS
#define STEP_PAUSE_MS 2 /* leaves Redis to the jobs */

extern const char index_history_script[], trim_history_script[];

struct upkeep {
    struct redis *redis;
    struct timer *next_step;
    struct call *step;
    char *cursor; /* of the search for stories; NULL while it trims */

    /* The first search is forced, since an earlier release may have run here since the last one. */
    bool has_searched;
};

struct script upkeep_index_script(const char *namespace, const char *cursor, bool is_forced)
{
    struct script script = script_begin_on_history(index_history_script, namespace);

    script_text(&script, cursor);
    script_number(&script, is_forced);
    return script;
}

static void on_indexed(void *context, const redisReply *reply)
{
    struct upkeep *upkeep = context;
    const char *cursor = reply_text(reply);
    bool is_denied = text_equal(cursor, UPKEEP_DENIED);

    upkeep->step = NULL;
    if (is_denied && !upkeep->has_searched)
        log_warning(UPKEEP_DENIED_WARNING);
    if (is_denied || text_equal(cursor, "0")) {
        upkeep->has_searched = true;
        text_replace(&upkeep->cursor, NULL);
    } else {
        text_replace(&upkeep->cursor, cursor ? cursor : "0"); /* no cursor outlasts a Redis */
    }
    timer_set(upkeep->next_step, STEP_PAUSE_MS);
}

static void on_trimmed(void *context, const redisReply *reply)
{
    struct upkeep *upkeep = context;
    bool has_more = reply && reply->integer;

    upkeep->step = NULL;
    if (!has_more)
        text_replace(&upkeep->cursor, "0");
    timer_set(upkeep->next_step,
              has_more ? STEP_PAUSE_MS : MIN(ROUND_MS, upkeep->redis->history_ms));
}

static void take_step(void *context)
{
    struct upkeep *upkeep = context;
    struct redis *redis = upkeep->redis;
    const char *namespace = redis->setup.config->redis.namespace;
    struct script script;

    if (upkeep->step || !redis_is_open(redis))
        return;
    if (upkeep->cursor) {
        script = upkeep_index_script(namespace, upkeep->cursor, !upkeep->has_searched);
    } else {
        script = script_begin_on_history(trim_history_script, namespace);
        script_number(&script, redis->history_ms);
        script_number(&script, redis->history_bytes);
        script_number(&script, clock_wall_ms());
    }
    upkeep->step =
        script_send(&script, redis->link, upkeep->cursor ? on_indexed : on_trimmed, upkeep);
}

void upkeep_start(struct upkeep *upkeep)
{
    take_step(upkeep);
}

struct upkeep *upkeep_new(struct redis *redis)
{
    struct upkeep *upkeep = xcalloc(1, sizeof *upkeep);

    upkeep->redis = redis;
    upkeep->next_step = timer_new(redis->setup.loop, take_step, upkeep);
    upkeep->cursor = xstrdup("0");
    return upkeep;
}

void upkeep_free(struct upkeep *upkeep)
{
    call_cancel(&upkeep->step);
    timer_free(upkeep->next_step);
    free(upkeep->cursor);
    free(upkeep);
}
