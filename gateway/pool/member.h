/* A backend as the pool sees it: its slots, its health and its record. Outside this folder it is
 * only read. */
#pragma once

#include "gateway/config/config.h"
#include "gateway/pool/arbiter.h"
#include "protocol/base/backoff.h"
#include "protocol/base/error.h"
#include "protocol/base/timer.h"

/* What a piece of work needs of a backend. */
struct demand {
    const char *problem_type;
    const char *language;            /* with an alias resolved; may be NULL */
    const char *judge;               /* a backend or a group; NULL for any */
    const char *problem;             /* the judge's id for it; may be NULL */
    const char *backend;             /* the one that already has the submission; NULL for any */
    const char *site;                /* with `backend`: its site, which a reload may change */
    const char *interactor_language; /* NULL without an interactor */
    bool checks;                     /* the program is a checker, and will be given the answers */
    bool takes_executor;
    bool takes_grader;
};

bool demand_equal(const struct demand *a, const struct demand *b);

enum health {
    HEALTH_STARTING, /* its first probe has not ended */
    HEALTH_UP,
    HEALTH_DOWN,
    HEALTH_ON_TRIAL, /* down and without a probe, so one job may find out whether it is back */
};

/* An executor is trusted with a language only after a probe in that language. */
enum language_health {
    LANGUAGE_UNTRIED,
    LANGUAGE_WORKING,
    LANGUAGE_BROKEN,
    LANGUAGE_DUE, /* broken, and to be probed when a job next wants it */
};

struct member_language {
    const struct backend_language *config;
    enum language_health health;
    char *failure; /* why its last probe failed, or NULL */
};

/* What the members of a pool share. */
struct member_setup {
    struct loop *loop;
    const struct arbiter *arbiter;
    const char *work_folder;
    uint8_t secret[JUDGE_SECRET_BYTES];
    bool only_looks;
    bool keeps_checkers_apart; /* some backend is for checkers only */
    /* Must only plan what it will do, since it runs in the middle of things. */
    void (*changed)(void *context, bool health_too);
    void *context;
};

struct member {
    const struct member_setup *setup;
    const struct backend_config *config;
    const struct config *tuned_by;  /* holds `config` */
    const struct config *opened_by; /* holds the adapter's options and the languages */
    struct judge_setup judge_setup;
    struct judge *backend;
    struct member_language *languages; /* as many as in `config` */
    struct poller *poller;             /* for a grader that polls */
    struct turns *turns;

    struct slot *slots;
    int64_t busy;     /* their number */
    int64_t starting; /* of them, those whose work has not yet reached the adapter */
    int64_t watching; /* of them, those that only wait for what the judge has stored */
    int64_t attempts;
    bool is_drained;
    bool is_retired;

    enum health health;
    struct checkup *checkups;
    size_t first_to_try;            /* of the languages */
    int suspicions;                 /* failures that a checkup is looking into */
    struct string_list failed_jobs; /* in a row; kept only without a probe */
    struct timer *recheck;
    struct backoff recheck_backoff;
    struct timer *recount; /* of a judge whose machines dial in */
    bool overloaded;       /* its last answer was "busy" */
    struct timer *rest;    /* while it is set, no slot is free */
    struct backoff rest_backoff;

    uint64_t version; /* rises with every change */
    int64_t proofs;   /* results and passed probes: each shows that it worked at that moment */
    int64_t results;
    int64_t failures;
    struct error last_error;
    int64_t last_error_at; /* wall time; 0 if there was none */

    struct member *next; /* among the retired */
};

/* By its own name or its group's. */
bool backend_is_called(const struct backend_config *config, const char *name);

/* `backend` is one of those in `config`, which the member holds. */
NEVER_NULL struct member *member_new(const struct config *config,
                                     const struct backend_config *backend,
                                     const struct member_setup *setup);

/* Takes up new settings, for which backend_is_same() holds. */
void member_retune(struct member *member, const struct config *config,
                   const struct backend_config *backend);

/* No work may be left on it. */
void member_free(struct member *member);

/* NULL if it does not list the language. */
struct member_language *member_language(const struct member *member, const char *id);

bool member_offers(const struct member *member, const struct member_language *language);

/* Whether it is meant for such work, whatever its health. */
bool member_serves(const struct member *member, const struct demand *demand);

bool member_is_executor(const struct member *member);
bool member_stores_submissions(const struct member *member);

/* Whether one of its machines could start such work; READINESS_FREE unless they dial in. */
enum readiness member_readiness(const struct member *member, const struct demand *demand,
                                struct error *why);

/* How many slots it has, how many it may use, and how many more it can fill now. */
int64_t member_capacity(const struct member *member);
int64_t member_usable_slots(const struct member *member);
int64_t member_free_slots(const struct member *member);

/* How much longer the judge wants to be left alone; 0 if it does not. */
int64_t member_quiet_ms(const struct member *member);

/* After a call, which may have asked for that. */
void member_heed_quiet(struct member *member);

/* Whether it may be asked about what it has, and whether it may be sent more. */
bool member_may_be_asked(const struct member *member);
bool member_takes_work(const struct member *member);

/* Before the next poll, or the next search for a ticket. */
int64_t member_poll_pause_ms(const struct member *member);

void member_changed(struct member *member, bool health_too);

/* starting, up, suspect or down */
const char *member_state_name(const struct member *member);
