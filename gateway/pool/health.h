/* Decides whether a backend works. Every answer and every probe is reported here, and nowhere else
 * is health changed. */
#pragma once

#include "gateway/pool/failure_log.h"
#include "gateway/pool/language_table.h"
#include "gateway/pool/sickness.h"
#include "gateway/pool/slots.h"

enum health_state {
    HEALTH_STARTING, /* its first probe has not ended */
    HEALTH_UP,
    HEALTH_DOWN,
    HEALTH_ON_TRIAL,    /* down and without a probe, so one job may find out whether it is back */
    HEALTH_LAST_RESORT, /* sick for long, so it gets the jobs that no healthy backend can take */
};

struct health_status {
    enum health_state state;
    int suspicions;     /* failures that a check is looking into; it gets no new work meanwhile */
    bool is_overloaded; /* its last answer was "busy" */
    int64_t proofs;     /* results and passed probes: each shows that it worked at that moment */
    int64_t results;
    int64_t failures;
    int64_t outages;
    struct failure_log failure_log;
    struct sickness sickness;
    struct error last_error;
    int64_t last_error_at; /* wall time; 0 if there was none */
};

/* Starts the first check. The counts go on from those of `former`, which may be NULL. */
NEVER_NULL struct health *health_new(const struct backend_context *context, struct slots *slots,
                                     const struct health *former);
void health_free(struct health *health);

NEVER_NULL const struct health_status *health_status(const struct health *health);

/* starting, up, suspect or down */
const char *health_state_name(const struct health *health);
bool health_is_shown_down(const struct health *health); /* that name is "down" */

bool health_takes_work(const struct health *health);
bool health_has_probe(const struct health *health);

/* Whether the judge may be asked about the submissions that it has. */
bool health_allows_calls(const struct health *health);

/* Each of these comes just after the call's slot was freed, since a check will need one. */
void health_note_result(struct health *health, int64_t began);
void health_note_busy(struct health *health, const char *why);
void health_note_failure(struct health *health, struct failed_call call, const char *why);

/* A call has failed for a known reason that no check would find. */
void health_note_partial_fault(struct health *health, const char *why);

/* A job that was blamed for a failure here has got its result after all. */
void health_note_wrong_blame(struct health *health);

/* The end of a poll, or of a search for a ticket. It is no job's fault. */
void health_note_poll(struct health *health, enum outcome outcome, const char *why);

/* Its hours have begun or ended. */
void health_note_hours(struct health *health);

/* A judge's machine has dialled in, or has gone. */
void health_note_machines(struct health *health);

/* Finds out whether a language works now. `done` gets OUTCOME_DONE if it does. Cancelling only
 * stops the caller from hearing. */
struct call *health_confirm(struct health *health, const struct backend_language *language,
                            outcome_fn *done, void *context);

/* Whether the judge has the language now. An executor that lists it or has had it counts too, since
 * its compiler may be back soon. */
bool health_has_language(const struct health *health, const struct backend_language *language);

/* When the latest look at which languages the judge has began, in steady time. */
int64_t health_languages_seen_at(const struct health *health);

/* LANGUAGE_WORKING on a grader, whose languages are not probed. */
enum language_state health_of_language(const struct health *health,
                                       const struct backend_language *language);

/* For a language whose last probe failed. */
struct error health_explain_language(const struct health *health,
                                     const struct backend_language *language);

/* Probes a language that a job is waiting for, if that is needed. For one that the judge lacks, it
 * looks again whether that is so. A slot must be free. */
void health_try_language(struct health *health, const struct backend_language *language);

/* Whether a probe is under way that may soon let it take a language for the first time. */
bool health_is_preparing(const struct health *health, const struct backend_language *language);

/* Runs that lost points on an executor, and that a fault of its machine could explain. */
struct loss {
    int64_t began; /* steady time, as is `ended` */
    int64_t ended;
    const struct backend_language *language; /* if that is in doubt too; else NULL */
    unsigned scrutiny;
};

enum vouching {
    VOUCHING_PENDING,
    VOUCHING_GIVEN,   /* a check has passed since */
    VOUCHING_REFUSED, /* the backend has been found down or sick since they began */
};

enum vouching health_vouch(const struct health *health, const struct loss *loss);

/* Starts a check for a pending loss or, with NULL, the one that comes now and then, if it is time
 * and a slot is free. Checks take a small part of the slots' time, unless `is_idle`. */
void health_check_if_due(struct health *health, const struct loss *loss, bool is_idle);

/* A test that it failed has passed on another backend. */
void health_note_overruling(struct health *health, const struct health *by);

/* The operator takes the backend as it is: a slow one gets a new baseline. */
void health_accept(struct health *health);

void health_restore_baseline(struct health *health, const struct baseline *stored);
