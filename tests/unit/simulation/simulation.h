/* The real jobs, evaluation and pool on a fake clock, between a fake Server, a fake Redis and fake
 * judges. An hour takes milliseconds, a seed decides everything, and no socket is opened. */
#pragma once

#include "tests/unit/unit.h"

#include "gateway/jobs/intake.h"
#include "tests/support/fake_loop.h"

#define SIM_MAX_JOBS 2000
#define SIM_MAX_BACKENDS 8
#define SIM_LATENCY_MS 10 /* of each call to the Server */
#define SIM_LIMIT_MS 1000 /* of each test */

/* What a program does. */
enum behaviour {
    BEHAVES_RIGHT,
    BEHAVES_WRONG,
    BEHAVES_UNCOMPILABLE,
    BEHAVES_TOO_LARGE,
    BEHAVES_POISONOUS, /* the judge fails on it */
    BEHAVES_DEADLY,    /* the judge crashes, and all that it is running fails */
};

struct sim_package {
    size_t tests; /* in two groups of 50 points; at least 2 */
    int64_t download_ms;
    int downloads;

    struct buffer zip;
    struct sha256 sha256;
};

/* A job, as the Server and the judges saw it. */
struct sim_job {
    enum behaviour behaviour;
    const char *language;        /* python3 unless given */
    struct sim_package *package; /* one of two tests unless given */
    int64_t run_ms;              /* of each test, on a judge of speed 1; 100 unless given */
    const struct sim_judge *too_large_on;   /* may be NULL */
    uint32_t wrong_tests[2], slow_tests[2]; /* for each group, a bit for each test */

    char id[16];
    bool is_leased, is_finished;
    int64_t lease_ends_at;
    int deliveries, renewals, failures;
    int calls; /* to judges */
    int runs;
    int64_t submitted_at, finished_at;
    char verdict[RESULT_VERDICT_LENGTH + 1]; /* empty after a failure */
    double score;
    struct error failure; /* the latest */
};

/* A judge. A test may change any of it at any time, but for what is configured. */
struct sim_judge {
    const char *name;
    enum adapter_kind kind; /* a grader has no probe */
    int64_t slots;
    const char
        *languages[3]; /* NULL ends the list; with none, python3 and cpp17-gcc are unlisted */
    int64_t priority;
    int64_t timeout_ms;
    bool keeps_builds;

    bool is_down;
    bool is_busy;
    bool answers_slowly;   /* so that an answer takes two turns of the loop to read */
    uint32_t fails_one_in; /* of its jobs, at random; 0 for none */
    int64_t restart_ms;    /* after a crash */
    int64_t back_at;
    int64_t slowness;             /* multiplies every time; 0 is 1 */
    uint32_t kills_one_in;        /* of its runs */
    uint32_t cuts_one_in;         /* of its outputs */
    bool overstates_memory;       /* of jobs, which no check shows */
    bool meets_shortage;          /* its calls fail for lack of the gateway's descriptors */
    const char *missing_language; /* its compiler is gone */
    void (*on_job_call)(void);    /* may be NULL */

    int running, most_running;
    int calls, probes, crashes;
    int64_t busy_ms;    /* slot time of the calls that have ended */
    int64_t probing_ms; /* the part of it that was not for jobs */
    struct sim_call *open_calls;
};

extern struct simulation {
    struct config config; /* the defaults; a test may change it before sim_start() */
    struct jobs jobs;
    struct sim_job submitted[SIM_MAX_JOBS];
    size_t job_count;
    bool server_is_down;
    bool redis_is_down;
    char *folder;
} sim;

/* Each test goes through these in order. The judges are borrowed until the last. */
void sim_reset(uint64_t seed);
void sim_add_judge(struct sim_judge *judge);
void sim_start(void);
void sim_stop(void);

struct sim_job *sim_submit(struct sim_job job);
void sim_submit_many(size_t count, struct sim_job job);

/* Fails unless the job, or with NULL every job, is finished within that time. */
void sim_finish(const struct sim_job *job, int64_t within_ms);

int sim_count_leased(void);
int sim_count_verdicts(const char *verdict); /* "" counts the jobs that failed for good */
struct backend *sim_backend(const struct sim_judge *judge);
void sim_set_redis_down(bool is_down);

/* Between the parts of the simulation. */
extern const struct adapter fake_judge_adapter;
void fake_server_clear(void);
void fake_redis_clear(void);
