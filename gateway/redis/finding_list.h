/* A list of what is wrong now, as JSON: [{level, text, kind, subject?, count?, lastedMs?}], errors
 * first. Each gateway works out its own and keeps it in its record, and a view gathers them. */
#pragma once

#include "gateway/redis/redis.h"

enum finding_level {
    FINDING_WARNING,
    FINDING_ERROR, /* participants get no verdict */
    FINDING_LEVEL_COUNT,
};

/* Findings of one level are listed in this order. docs/guides/watching.md describes each. */
enum finding_kind {
    FINDING_REDIS,
    FINDING_NO_GATEWAY,
    FINDING_SERVER,
    FINDING_MACHINE,
    FINDING_STOPPING,
    FINDING_NO_BACKEND,
    FINDING_STALL,
    FINDING_PAUSED,
    FINDING_BLOCKED,
    FINDING_DOWN,
    FINDING_SILENT,
    FINDING_BUSY,
    FINDING_TRANSFER,
    FINDING_REJUDGE,
    FINDING_FULL,
    FINDING_CHECKING,
    FINDING_TAGS,
    FINDING_RESTART,
    FINDING_KIND_COUNT,
};

struct finding {
    enum finding_level level;
    enum finding_kind kind;
    const char *subject; /* tells it from others of its kind; may be NULL */
    int64_t count;       /* of submissions, if each further one is news; else 0 */
    int64_t lasted_ms;   /* of a trouble that is found only once it has lasted; else 0 */
};

NEVER_NULL const char *finding_level_name(enum finding_level level);
NEVER_NULL const char *finding_kind_name(enum finding_kind kind);

/* The text's first sentence is the headline, and has no text from outside. What to do comes next,
 * and last whatever is quoted. */
void finding_add(json_object *list, struct finding finding, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Without its full stop. */
int finding_headline_length(const char *text);

/* It borrows from `item`. */
struct finding finding_read(json_object *item);

/* Adds the finding for a Redis that has failed with that reason. */
void finding_add_for_redis(json_object *list, const char *why);

void finding_add_for_no_gateway(json_object *list);

/* Moves the findings of an overview's instances into its own `findings`. `refusal` is Redis's
 * answer to a write, or NULL if it takes them. */
void finding_list_gather(json_object *overview, const char *refusal);

/* These two only while Redis is open. Their `done` gets an integer. */

/* How many submissions need a rejudge. */
struct call *finding_count_unjudged(struct redis *redis, link_reply_fn *done, void *context);

/* 1 if this gateway is to tell that news of a finding, and 0 if a replica has just done so. */
struct call *finding_claim_notice(struct redis *redis, const char *key, const char *news,
                                  link_reply_fn *done, void *context);
