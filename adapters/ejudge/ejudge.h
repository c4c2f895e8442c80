/* The ejudge adapter. It acts as a judge of one contest, where a submission is called a run.
 *
 * probe.c tries each thing that the key must be able to do. For each job, submit.c looks for a run
 * with the job's marker and sends one if there is none, and poll.c asks which runs have ended and
 * fetches their reports. After a lost answer the same search shows whether the run was stored.
 * runs.c reads lists of runs, report.c makes a result of a report, and problems.c serves `export`.
 */
#pragma once

#include "adapters/adapter.h"
#include "adapters/shared/endpoint.h"

struct ejudge_options {
    char *url;
    char *token;
    int64_t contest;
    int64_t poll_interval_ms;
    int64_t settle_ms;
    char *ca_file;
    char *proxy;
};

struct ejudge {
    struct judge judge;
    const struct judge_setup *setup;
    const struct ejudge_options *options;
    struct endpoint endpoint;
    json_object *contest;   /* its state at the last probe */
    json_object *languages; /* by short name; NULL before a probe, or if ejudge does not say */
    json_object *problems;  /* as last listed, for their numbers */
};

struct call *ejudge_probe(struct judge *judge, outcome_fn *done, void *context);
void ejudge_advise(const struct judge *judge, struct string_list *advice);

struct call *ejudge_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                           void *context);
/* It serves as `prepare` too, which is the same look for a ticket that is not in doubt. */
struct call *ejudge_find(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                         void *context);
struct call *ejudge_poll(struct judge *judge, struct ticket *const *tickets, size_t count,
                         bool *unfinished, outcome_fn *done, void *context);

struct call *ejudge_list_problems(struct judge *judge, struct catalog *catalog, outcome_fn *done,
                                  void *context);
struct call *ejudge_fetch_statement(struct judge *judge, struct statement *statement,
                                    outcome_fn *done, void *context);
