/* Jobs in Redis. Each write is one atomic step that checks the owner and is safe to repeat. */
#pragma once

#include "gateway/redis/redis.h"

enum staged_file {
    STAGED_LOG,
    STAGED_DETAILS,
    STAGED_GATEWAY_LOG,
    STAGED_FILE_COUNT
};

/* A result, ready to be sent. It owns its members. */
struct staged {
    json_object *report;            /* less the lease token; NULL if nothing is staged */
    char *files[STAGED_FILE_COUNT]; /* each may be NULL */
    bool is_final;                  /* a failure that later deliveries repeat without a try */
};

bool staged_is_failure(const struct staged *staged);

/* Most failures belong to the delivery that met them, and the next one gets its own try. */
bool staged_outlasts_delivery(const struct staged *staged);

void staged_copy(struct staged *to, const struct staged *from);
void staged_clear(struct staged *staged);

/* What anyone may know of a job. */
struct job_summary {
    const char *id;
    const char *submission_id;
    const char *problem_type;
    const char *language; /* may be NULL */
    const char *backend;  /* may be NULL */
    const char *state;
    const char *reason; /* for being in that state; with one, the write is also an event */
    int64_t claimed_at;
    int64_t attempts;
    bool is_requeued; /* it has failed, and the Server will deliver it again */
};

/* Each text is JSON that Redis does not look into. In a write, NULL leaves what is there. */
struct job_record {
    struct job_summary summary;
    int64_t epoch;           /* rises with each owner; 0 while it is not known */
    const char *lease_token; /* in a write */
    int64_t crashes;         /* as read: of gateways that were at work on it */
    bool is_ours;            /* as read */
    const char *claim;
    const char *history;
    const char *ticket; /* "" removes it */
    const struct staged *staged;
    const struct job_summary *earlier; /* in a write: an event that is not sent yet; may be NULL */
    bool attached;                     /* only the report remains to be sent */
};

enum save_mode {
    SAVE_TAKE,   /* whoever had it under another lease: the Server has just given it to us */
    SAVE_WHOLE,  /* ours, though Redis may have forgotten it */
    SAVE_CHANGE, /* ours, and Redis has the rest */
};

enum save_status {
    SAVE_DONE,
    SAVE_CUT_OFF, /* Redis was lost; it may or may not have the write */
    SAVE_MISSING, /* Redis does not have the rest after all */
    SAVE_FOREIGN, /* another instance owns the job */
};

typedef void save_done_fn(void *context, enum save_status status, int64_t epoch);

struct call *records_save(struct redis *redis, const struct job_record *record, enum save_mode mode,
                          save_done_fn *done, void *context);

/* What stays for a day after a job has ended, in case the Server delivers it again. */
enum leftover {
    KEEP_NOTHING,
    KEEP_TICKET,
    KEEP_RESULT
};

/* Removes a job and files its history. `summary->state` says how it ended. */
struct call *records_end(struct redis *redis, const struct job_summary *summary,
                         const char *history, enum leftover leftover, save_done_fn *done,
                         void *context);

/* `record` is NULL if Redis was lost. Only its private part is filled in, and what Redis lacks is
 * NULL there. */
typedef void load_done_fn(void *context, const struct job_record *record);

struct call *records_load(struct redis *redis, const char *job_id, load_done_fn *done,
                          void *context);

/* `ids` is NULL if Redis was lost. */
typedef void list_done_fn(void *context, const struct string_list *ids);

struct adoption {
    bool has_restarted; /* so its own jobs have been through a crash */
    bool takes_orphans;
};

/* Takes over jobs, and lists all that are then this instance's, oldest first. */
struct call *records_adopt(struct redis *redis, struct adoption adoption, list_done_fn *done,
                           void *context);

/* Makes a job another instance's. */
void records_hand_over(struct redis *redis, const char *job_id, const char *taker);
