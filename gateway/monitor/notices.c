/* A finding is told once it has lasted a moment, and its end once it has stayed away for one.
 *
 * Repeats are folded in three ways. Each time that a finding comes back soon, its end is believed
 * later, so one that comes and goes is told as one. A count that grows is told once a minute. Of
 * replicas that find the same, only the first tells it. */
#include "gateway/monitor/notices.h"

#include <inttypes.h>
#include <utlist.h>

#include "gateway/monitor/webhook.h"
#include "gateway/redis/finding_list.h"
#include "gateway/redis/journal.h"
#include "protocol/base/text.h"

#define FIRST_CALM_MS (2 * SECOND_MS)
#define CALM_GROWTH 8
#define MAX_CALM_MS (10 * MINUTE_MS)
#define FORGET_MS (30 * MINUTE_MS)
#define RETELL_MS MINUTE_MS

/* One finding, over all the times that it has come. Times are steady. */
struct topic {
    char *key;
    json_object *finding; /* as last seen */
    int64_t began_at;
    int64_t seen_at;
    int64_t calm_ms; /* for which it must stay away */

    bool is_told;
    int64_t told_at;
    enum finding_level told_level;
    int64_t told_count;
    struct topic *prev, *next;
};

/* News that waits for Redis to say whether a replica has told it. */
struct news {
    struct notices *notices;
    struct call *claiming;
    json_object *event; /* for the journal; may be NULL */
    char *line;
    struct news *prev, *next;
};

struct notices {
    const struct jobs *jobs;
    struct webhook *webhook;
    struct topic *topics;
    struct news *news;
};

/* For how long a finding must last. These come and go in every start, stop and hiccup. */
static int64_t settling_ms(enum finding_kind kind)
{
    if (kind == FINDING_CHECKING || kind == FINDING_STOPPING)
        return 30 * SECOND_MS;
    return kind == FINDING_SERVER || kind == FINDING_REDIS ? 3 * SECOND_MS : 0;
}

static void news_free(struct news *news)
{
    call_cancel(&news->claiming);
    DL_DELETE(news->notices->news, news);
    json_object_put(news->event);
    free(news->line);
    free(news);
}

/* Without an answer, twice is better than never. */
static void on_news_claimed(void *context, const redisReply *reply)
{
    struct news *news = context;

    news->claiming = NULL;
    if (!reply || reply->integer) {
        webhook_post(news->notices->webhook, news->line);
        if (news->event)
            journal_add(news->notices->jobs->redis, news->event);
    }
    news_free(news);
}

/* NULL for what is on record already, as a change of health, an order or a failure. */
static json_object *event_of(const struct topic *topic, const char *state)
{
    struct finding finding = finding_read(topic->finding);

    if (finding.kind == FINDING_DOWN || finding.kind == FINDING_PAUSED ||
        finding.kind == FINDING_REJUDGE)
        return NULL;
    json_object *event = json_new_object();

    json_set_string(event, "event", "finding");
    json_set_string(event, "kind", finding_kind_name(finding.kind));
    json_set_string(event, "subject", finding.subject ? finding.subject : "");
    json_set_string(event, "state", state);
    json_set_string(event, "reason", json_member_string(topic->finding, "text"));
    json_set_int(event, "beganAt", clock_wall_ms() - (clock_steady_ms() - topic->began_at));
    json_set_int(event, "lastedMs", topic->seen_at - topic->began_at);
    return event;
}

/* `state` is a level, or "over". */
static PRINTF_LIKE(4, 5) void tell(struct notices *notices, const struct topic *topic,
                                   const char *state, const char *format, ...)
{
    struct news *news = xcalloc(1, sizeof *news);
    struct error gist;
    va_list arguments;

    va_start(arguments, format);
    *news = (struct news){
        .notices = notices, .event = event_of(topic, state), .line = xvasprintf(format, arguments)};
    va_end(arguments);
    DL_APPEND(notices->news, news);
    error_write(&gist, "%s %" PRId64, state, topic->told_count);
    if (redis_is_open(notices->jobs->redis))
        news->claiming = finding_claim_notice(notices->jobs->redis, topic->key, gist.text,
                                              on_news_claimed, news);
    else
        on_news_claimed(news, NULL);
}

static void tell_if_news(struct notices *notices, struct topic *topic, int64_t now)
{
    struct finding finding = finding_read(topic->finding);
    const char *level = finding_level_name(finding.level);

    topic->told_count = MIN(topic->told_count, finding.count);
    if (topic->is_told
            ? finding.level <= topic->told_level &&
                  (finding.count == topic->told_count || now - topic->told_at < RETELL_MS)
            : now - topic->began_at < settling_ms(finding.kind))
        return;
    topic->is_told = true;
    topic->told_at = now;
    topic->told_level = finding.level;
    topic->told_count = finding.count;
    tell(notices, topic, level, "%s: %s", level, json_member_string(topic->finding, "text"));
}

/* NULL unless the finding has gone because its subject works again. */
static const char *who_is_back(const struct notices *notices, struct finding finding)
{
    const struct backend *backend =
        finding.kind == FINDING_DOWN ? pool_find(notices->jobs->pool, finding.subject) : NULL;

    if (backend && backend_status(backend)->state == HEALTH_UP)
        return finding.subject;
    if (finding.kind == FINDING_SERVER && finding.level == FINDING_ERROR)
        return "The Server";
    return finding.kind == FINDING_REDIS ? "Redis" : NULL;
}

static void tell_end(struct notices *notices, struct topic *topic)
{
    const char *text = json_member_string(topic->finding, "text");
    const char *who = who_is_back(notices, finding_read(topic->finding));
    int64_t ms = topic->seen_at - topic->began_at;
    struct time_text lasted = clock_format_duration(ms - ms % SECOND_MS + SECOND_MS);

    topic->is_told = false;
    topic->told_count = 0;
    topic->calm_ms = MIN(topic->calm_ms * CALM_GROWTH, MAX_CALM_MS);
    if (who)
        tell(notices, topic, "over", "%s is back, after %s.", who, lasted.text);
    else
        tell(notices, topic, "over", "over, after %s: %.*s.", lasted.text,
             finding_headline_length(text), text);
}

static void topic_free(struct notices *notices, struct topic *topic)
{
    DL_DELETE(notices->topics, topic);
    json_object_put(topic->finding);
    free(topic->key);
    free(topic);
}

static struct topic *find_or_add(struct notices *notices, struct finding finding)
{
    char *key =
        xasprintf("%s:%s", finding_kind_name(finding.kind), finding.subject ? finding.subject : "");
    struct topic *topic;

    DL_FOREACH (notices->topics, topic)
        if (text_equal(topic->key, key)) {
            free(key);
            return topic;
        }
    topic = xcalloc(1, sizeof *topic);
    topic->key = key;
    topic->calm_ms = FIRST_CALM_MS;
    DL_APPEND(notices->topics, topic);
    return topic;
}

void notices_follow(struct notices *notices, json_object *findings)
{
    int64_t now = clock_steady_ms();
    struct topic *topic, *next;

    for (size_t i = 0; i < json_object_array_length(findings); i++) {
        json_object *finding = json_object_array_get_idx(findings, i);

        topic = find_or_add(notices, finding_read(finding));
        json_object_put(topic->finding);
        topic->finding = json_object_get(finding);
        if (!topic->began_at)
            topic->began_at = now - finding_read(finding).lasted_ms;
        topic->seen_at = now;
        tell_if_news(notices, topic, now);
    }
    DL_FOREACH_SAFE (notices->topics, topic, next) {
        if (topic->is_told && now - topic->seen_at >= topic->calm_ms)
            tell_end(notices, topic);
        if (!topic->is_told && topic->seen_at != now)
            topic->began_at = 0;
        if (now - topic->seen_at > FORGET_MS && !topic->is_told)
            topic_free(notices, topic);
    }
}

struct notices *notices_new(const struct jobs *jobs)
{
    struct notices *notices = xcalloc(1, sizeof *notices);

    notices->jobs = jobs;
    notices->webhook = webhook_new(jobs->loop, &jobs->config);
    return notices;
}

void notices_free(struct notices *notices)
{
    struct topic *topic, *next_topic;
    struct news *news, *next_news;

    DL_FOREACH_SAFE (notices->topics, topic, next_topic)
        topic_free(notices, topic);
    DL_FOREACH_SAFE (notices->news, news, next_news)
        news_free(news);
    webhook_free(notices->webhook);
    free(notices);
}
