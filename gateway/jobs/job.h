/* A job that this gateway holds, and the one function that changes its state.
 *
 *   claimed → fetching → waiting ⇄ judging → staged → delivering → delivered, or failed
 *
 * A job is staged early when it has a result from before, or can never be judged. It can be lost or
 * released at any point. */
#pragma once

#include <uthash.h>

#include "gateway/evaluate/evaluate.h"
#include "gateway/jobs/history.h"
#include "gateway/jobs/package_cache.h"
#include "gateway/jobs/persist.h"
#include "gateway/jobs/quarantine.h"
#include "gateway/jobs/workspace.h"
#include "gateway/redis/records.h"
#include "protocol/base/timer.h"
#include "protocol/runner/calls.h"

enum job_state {
    JOB_CLAIMED,    /* being written to Redis, which may have earlier work on it */
    JOB_FETCHING,   /* its source and package */
    JOB_WAITING,    /* for a slot */
    JOB_JUDGING,    /* on a backend */
    JOB_STAGED,     /* its result is being written to Redis */
    JOB_DELIVERING, /* upload, attach, report */

    JOB_DELIVERED, /* the Server has its verdict */
    JOB_FAILED,    /* the Server has been told that it could not be judged */
    JOB_LOST,      /* the lease is no longer ours */
    JOB_RELEASED,  /* handed back, because the gateway stops */
    JOB_STATE_COUNT,
};

struct job;

/* What all jobs share. */
struct jobs {
    struct loop *loop;
    const struct config *config; /* a reload replaces it */
    struct session *session;
    struct pool *pool;
    struct redis *redis;
    struct package_cache *cache;
    const char *work_folder;
    struct workspace *workspace;
    void (*changed)(void *context);                      /* must only plan what it will do */
    void (*moved)(void *context, const struct job *job); /* must only look */
    void *context;

    struct job *held;            /* by id, in the order of their claims */
    struct job *ended;           /* until Redis knows */
    struct shadow_copy *copies;  /* of judged jobs, on the shadows */
    struct json_cache documents; /* that the jobs of one problem have in common */
    struct quarantine quarantine;
    bool is_alone; /* it had no replica when it last looked */
    bool frozen;   /* they are being released, and none may take another step */

    /* For a held state, how many are in it now; for an end, how many have come to it. */
    int64_t counts[JOB_STATE_COUNT];
    int64_t failing_fetches; /* of those that are fetching: the Server fails to serve a file */
    int64_t slow_fetches;    /* the same: a file takes long, or cannot be written */
};

/* Where a job's time has gone, in this gateway. The moments are steady. */
struct job_times {
    int64_t held_since;
    int64_t moved_at;
    int64_t in_state_ms[JOB_DELIVERED];
    char *backend;     /* that ran the solution; NULL unless one gave a verdict */
    bool was_executed; /* and not graded, so that its tests' times are known */
    int64_t tests_ms;
    bool was_overruled; /* a test had another outcome when it was run again */
};

struct job {
    struct jobs *jobs;
    const char *id; /* the claim's */
    struct claim claim;
    enum job_state state;
    struct history history;
    struct job_times times;
    int64_t leased_at; /* steady time of its claim or its latest renewal */
    int64_t renewal_interval_ms;

    struct call *step; /* the work of its state */
    struct call *progress;
    struct timer *settled; /* fires once Redis has answered, or cannot */
    struct persistence persistence;

    char *folder;
    char *source_path;
    struct file_stamp source_stamp;
    struct cached_package *package;
    struct evaluation_request evaluation;
    char *evaluated_on; /* the backend that ran it, not one that checked or repeated; may be NULL */
    bool is_set_back;   /* and its files have not been looked at since */
    int fresh_starts;   /* because its files were damaged */
    char *ticket;
    struct ticket_wait *ticket_wait;
    struct staged staged;
    bool attached;
    bool is_requeued;   /* it has failed, and the Server will deliver it again */
    int64_t crashes;    /* of gateways that were at work on it */
    int64_t room_taken; /* in quarantine */

    UT_hash_handle hh;
    struct job *prev, *next; /* while it waits in quarantine, and once it has ended */
};

const char *job_state_name(enum job_state state);
bool job_has_ended(const struct job *job);
struct lease job_lease(const struct job *job);

/* What a backend is told of a job. It borrows from all three. */
struct submission job_submission(const struct claim *claim, const char *source_path,
                                 const struct cached_package *package);

struct job_move {
    enum job_state to;
    const char *note;
    const char *backend; /* may be NULL */
    json_object *facts;  /* may be NULL */
    bool is_trouble;     /* worth a warning */
    bool is_brief;       /* the next one usually follows at once, and Redis can be told of both */
};

/* Checks that the move is legal, and tells the log, the history and Redis. A job that ends stops
 * its work, and is freed once Redis knows. */
void job_move(struct job *job, struct job_move move);

/* Tells them of something that leaves the state as it is. */
void job_note(struct job *job, const char *note, json_object *facts);

/* Cancels what is under way, and removes its files. */
void job_stop_work(struct job *job);

/* Forgets a job here, and leaves Redis as it is. */
void job_free(struct job *job);

/* Stages an infrastructure failure as its result. */
void job_fail(struct job *job, const char *reason);

/* The same, and each later delivery of the job is failed for that reason too, without a try. */
void job_fail_for_good(struct job *job, const char *reason);

/* Takes on what a claim returned. For a job that is held already, it replaces the lease and keeps
 * the work. NULL if the document is no job. */
struct job *jobs_admit(struct jobs *jobs, json_object *document);

/* Carries on with a job from Redis, on its old lease. False if the record cannot be read. */
bool jobs_resume(struct jobs *jobs, const struct job_record *record);

/* Redis is back, perhaps empty: writes every job again. */
void jobs_write_back(struct jobs *jobs);

/* Redis is away: nothing waits for it any longer, except what must. */
void jobs_go_on_unsaved(struct jobs *jobs);

/* NULL if it is not held, or `id` is NULL. */
struct job *jobs_find(struct jobs *jobs, const char *id);

/* The job, if it is still held with this very token. */
struct job *jobs_find_lease(struct jobs *jobs, struct lease lease);
