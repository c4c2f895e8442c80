#include "gateway/redis/finding_list.h"

#include <string.h>

#include "protocol/base/text.h"

#define NOTICE_KEEP_MS (10 * MINUTE_MS)

extern const char claim_notice_script[];

const char *finding_level_name(enum finding_level level)
{
    return level == FINDING_ERROR ? "error" : "warning";
}

const char *finding_kind_name(enum finding_kind kind)
{
    static const char *const names[FINDING_KIND_COUNT] = {
        [FINDING_REDIS] = "redis",       [FINDING_NO_GATEWAY] = "noGateway",
        [FINDING_SERVER] = "server",     [FINDING_MACHINE] = "machine",
        [FINDING_STOPPING] = "stopping", [FINDING_NO_BACKEND] = "noBackend",
        [FINDING_STALL] = "stall",       [FINDING_PAUSED] = "paused",
        [FINDING_BLOCKED] = "blocked",   [FINDING_DOWN] = "down",
        [FINDING_SILENT] = "silent",     [FINDING_BUSY] = "busy",
        [FINDING_TRANSFER] = "transfer", [FINDING_REJUDGE] = "rejudge",
        [FINDING_FULL] = "full",         [FINDING_CHECKING] = "checking",
        [FINDING_TAGS] = "tags",         [FINDING_RESTART] = "restart",
    };

    return names[kind];
}

int finding_headline_length(const char *text)
{
    const char *end = strstr(text, ". ");

    return (int)(end ? (size_t)(end - text) : strlen(text));
}

/* A kind that only a newer replica knows reads as the last. */
struct finding finding_read(json_object *item)
{
    const char *kind = json_member_string(item, "kind");
    struct finding finding = {.subject = json_member_string(item, "subject")};

    if (text_equal(json_member_string(item, "level"), finding_level_name(FINDING_ERROR)))
        finding.level = FINDING_ERROR;
    while (finding.kind + 1 < FINDING_KIND_COUNT &&
           !text_equal(kind, finding_kind_name(finding.kind)))
        finding.kind++;
    json_member_int(item, "count", &finding.count);
    json_member_int(item, "lastedMs", &finding.lasted_ms);
    return finding;
}

static bool goes_before(struct finding a, struct finding b)
{
    return a.level != b.level ? a.level > b.level : a.kind < b.kind;
}

static void insert(json_object *list, json_object *item)
{
    size_t at = json_object_array_length(list);

    for (; at > 0; at--) {
        json_object *before = json_object_array_get_idx(list, at - 1);

        if (!goes_before(finding_read(item), finding_read(before)))
            break;
        json_object_array_put_idx(list, at, json_object_get(before));
    }
    json_object_array_put_idx(list, at, item);
}

void finding_add(json_object *list, struct finding finding, const char *format, ...)
{
    json_object *item = json_new_object();
    struct error text;
    va_list arguments;

    va_start(arguments, format);
    error_vset(&text, format, arguments);
    va_end(arguments);
    json_set_string(item, "level", finding_level_name(finding.level));
    json_set_string(item, "text", text.text);
    json_set_string(item, "kind", finding_kind_name(finding.kind));
    json_set_string(item, "subject", finding.subject);
    if (finding.count)
        json_set_int(item, "count", finding.count);
    if (finding.lasted_ms)
        json_set_int(item, "lastedMs", finding.lasted_ms);
    insert(list, item);
}

/* NULL if it is none of the errors with which Redis refuses all writes. */
static const char *explain_refusal(const char *why)
{
    static const char *const refusals[][2] = {
        {"OOM ", "Redis is full. Raise its maxmemory, or lower jobs.history_size."},
        {"READONLY ", "Redis is read-only. Point redis.url at the master, or make this one the "
                      "master with REPLICAOF NO ONE."},
        {"MISCONF ", "Redis cannot write to its disk. Make room there, and look at its log."},
        {"NOREPLICAS ", "Redis takes no writes without its replicas. Start them, or lower its "
                        "min-replicas-to-write."},
    };

    for (size_t i = 0; why && i < COUNT_OF(refusals); i++)
        if (strstr(why, refusals[i][0]))
            return refusals[i][1];
    return NULL;
}

void finding_add_for_redis(json_object *list, const char *why)
{
    struct finding finding = {.level = FINDING_ERROR, .kind = FINDING_REDIS};

    if (explain_refusal(why))
        finding_add(list, finding, "%s Until then no job is claimed.", explain_refusal(why));
    else
        finding_add(list, finding,
                    "Redis is away. No job is claimed until it is back, so check that it runs and "
                    "can be reached. The error: %s",
                    why);
}

void finding_add_for_no_gateway(json_object *list)
{
    finding_add(list, (struct finding){.level = FINDING_ERROR, .kind = FINDING_NO_GATEWAY},
                "No gateway is running. Start the service, or `aj-gateway run`.");
}

static bool is_listed(json_object *list, struct finding finding)
{
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        struct finding listed = finding_read(json_object_array_get_idx(list, i));

        if (listed.kind == finding.kind && listed.level >= finding.level &&
            text_equal(listed.subject, finding.subject))
            return true;
    }
    return false;
}

static void take_from_instance(json_object *list, json_object *instance)
{
    json_object *own = json_parse_stored(json_member_string(instance, "findings"), json_type_array);

    for (size_t i = 0; own && i < json_object_array_length(own); i++) {
        json_object *item = json_object_array_get_idx(own, i);

        if (json_member_string(item, "text") && !is_listed(list, finding_read(item)))
            insert(list, json_object_get(item));
    }
    json_object_put(own);
    json_object_object_del(instance, "findings");
}

/* A gateway cannot tell Redis that Redis takes no writes, or that it is not running. */
void finding_list_gather(json_object *overview, const char *refusal)
{
    json_object *instances = json_member(overview, "instances", json_type_array);
    json_object *peers =
        json_member(json_member(overview, "pool", json_type_object), "instances", json_type_array);
    json_object *list = json_new_array();

    if (explain_refusal(refusal))
        finding_add_for_redis(list, refusal);
    else if (json_object_array_length(instances) == 0)
        finding_add_for_no_gateway(list);
    for (size_t i = 0; i < json_object_array_length(instances); i++)
        take_from_instance(list, json_object_array_get_idx(instances, i));
    for (size_t i = 0; peers && i < json_object_array_length(peers); i++)
        json_object_object_del(json_object_array_get_idx(peers, i), "findings");
    json_set(overview, "findings", list);
}

struct call *finding_count_unjudged(struct redis *redis, link_reply_fn *done, void *context)
{
    struct string_list command = {0};

    string_list_add(&command, "ZCARD");
    string_list_printf(&command, "%s:index:unjudged", redis->setup.config->redis.namespace);

    struct call *call = link_send(redis->link, &command, done, context);
    string_list_clear(&command);
    return call;
}

struct call *finding_claim_notice(struct redis *redis, const char *key, const char *news,
                                  link_reply_fn *done, void *context)
{
    struct script script = redis_script(redis, claim_notice_script);

    script_key(&script, "private:notice:", key);
    script_text(&script, redis->setup.instance_id);
    script_text(&script, news);
    script_number(&script, NOTICE_KEEP_MS);
    return script_send(&script, redis->link, done, context);
}
