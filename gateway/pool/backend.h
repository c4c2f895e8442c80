/* A backend is one entry of the configuration at work: a judge, with its slots and its health. */
#pragma once

#include "gateway/pool/good_sources.h"
#include "gateway/pool/health.h"

/* What a task needs of a backend. */
struct needs {
    const char *problem_type;
    const char *language;            /* with an alias resolved; may be NULL */
    const char *judge;               /* a backend or a group; NULL for any */
    const char *problem;             /* the judge's id for it; may be NULL */
    const char *backend;             /* the one that already has the submission; NULL for any */
    const char *site;                /* with `backend`: its site, which a reload may change */
    const char *interactor_language; /* NULL without an interactor */
    const char *shadow;              /* the shadow that this copy of a job is for; else NULL */
    bool checks;                     /* the program is a checker, and will be given the answers */
    bool takes_executor;
    bool takes_grader;
};

bool needs_equal(const struct needs *a, const struct needs *b);

/* By its own name or its group's. */
bool backend_is_called(const struct backend_config *config, const char *name);

struct backend;

NEVER_NULL const struct backend_context *backend_context(const struct backend *backend);
NEVER_NULL const struct backend_config *backend_config(const struct backend *backend);
NEVER_NULL struct judge *backend_judge(const struct backend *backend);
NEVER_NULL struct slots *backend_slots(const struct backend *backend);
NEVER_NULL struct health *backend_health(const struct backend *backend);
NEVER_NULL const struct health_status *backend_status(const struct backend *backend);
NEVER_NULL struct turns *backend_turns(const struct backend *backend);
NEVER_NULL struct good_sources *backend_good_sources(const struct backend *backend);
struct poller *backend_poller(const struct backend *backend); /* NULL unless the judge is polled */

bool backend_is_drained(const struct backend *backend);

/* It is drained, or outside its hours. */
bool backend_is_absent(const struct backend *backend);

/* The wall time at which an absence will end by itself, or 0 if it will not. */
int64_t backend_absent_until(const struct backend *backend);

/* It rises with every change. */
uint64_t backend_version(const struct backend *backend);

/* NULL if it does not list the language. */
const struct backend_language *backend_language(const struct backend *backend, const char *id);

/* Whether it is meant for such work, whatever its health. */
bool backend_serves(const struct backend *backend, const struct needs *needs);

/* Whether it would be, if only its judge had the language. */
bool backend_lacks_only_language(const struct backend *backend, const struct needs *needs);

enum scoring backend_scoring(const struct backend *backend);

/* Of backends that could take one job, the first in this order says how it is scored: the better
 * priority, then an executor, then the earlier in the configuration. */
bool backend_decides_scoring_before(const struct backend *a, const struct backend *b);

bool backend_runs_checkers(const struct backend *backend);

/* Whether one of its machines could start such work; READINESS_FREE unless they dial in. */
enum readiness backend_readiness(const struct backend *backend, const struct needs *needs,
                                 struct error *why);

/* What time limits are multiplied by on it, and measured times divided by. */
double backend_time_factor(const struct backend *backend);

/* How many slots it has, may use, is using, and can fill now. */
int64_t backend_capacity(const struct backend *backend);
int64_t backend_usable_slots(const struct backend *backend);
int64_t backend_busy_slots(const struct backend *backend);
int64_t backend_free_slots(const struct backend *backend);

/* Probes a language that a job is waiting for, if that is needed and a slot is free. */
void backend_try_language(struct backend *backend, const struct backend_language *language);

/* Attempts are counted, since one that waits for a probe has no slot. */
void backend_add_attempts(struct backend *backend, int count);
int64_t backend_attempts(const struct backend *backend);

/* The head of their list, which only attempt.c changes. */
NEVER_NULL struct attempt **backend_attempt_list(const struct backend *backend);

/* How many tasks in a row have joined a queue and had no use for it. */
int64_t backend_passed_over(const struct backend *backend);
void backend_set_passed_over(struct backend *backend, int64_t count);

/* Whether its judge is likely to have a task's `inputs`, since it has run such a task. */
bool backend_has_inputs(const struct backend *backend, unsigned inputs);
void backend_note_inputs(struct backend *backend, unsigned inputs);

/* What operators have set, perhaps for backends that are yet to come. */
struct drains {
    json_object *until; /* by the name of each drained backend: a wall time, or 0. May be NULL */
    struct string_list enabled; /* of those with `drained: true` */
};

/* The backends as the configuration has them now. One that a reload removes or changes is retired:
 * it gets no new work, and is closed once it has finished what it has. */
struct backend_list {
    struct loop *loop;
    const struct arbiter *arbiter;
    const char *work_folder;
    uint8_t secret[JUDGE_SECRET_BYTES];
    const char *only; /* these are as in struct pool_setup */
    bool only_looks;
    bool ignores_absences;
    bool is_one_off;
    void (*changed)(void *context, bool health_too); /* must only plan what it will do */
    void *context;

    /* backend.c changes the rest. */
    struct backend **items;
    size_t count;
    struct backend *retired;
    struct drains drains;
    struct slot_cap cap;
    struct timer *change_of_hours;
    bool keeps_checkers_apart; /* some backend is for checkers only */
    bool has_grader;
};

/* Keeps the backends whose settings are the same, and opens the others. */
void backend_list_follow(struct backend_list *list, const struct config *config);

/* NULL if there is none of that name. */
struct backend *backend_list_find(const struct backend_list *list, const char *name);

/* Takes the drains over, in place of those that it had. */
void backend_list_drain(struct backend_list *list, struct drains drains);

/* The slots that are held or being asked for under a name. The caller frees the array. */
const struct slot_request **backend_list_slots(const struct backend_list *list, const char *name,
                                               size_t *count);

/* Closes the retired backends that have no work left. `closing` hears of each first. */
void backend_list_close_idle(struct backend_list *list,
                             void (*closing)(void *context, const struct backend *backend));

/* No work may be left on any. */
void backend_list_clear(struct backend_list *list);
