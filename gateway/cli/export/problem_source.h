/* The grader whose problems are read, opened alone and outside any pool. Nothing is submitted. */
#pragma once

#include "gateway/cli/waiter.h"
#include "gateway/config/config.h"

struct problem_source {
    struct waiter *waiter;
    const struct backend_config *config;
    int64_t patience_ms; /* for a judge that is busy, or has asked for quiet */
    struct judge_setup setup;
    struct judge *judge;

    enum outcome outcome; /* of the latest call */
    struct error why;
};

/* The grader of that name, or else the first of that group. */
const struct backend_config *problem_source_find(const struct config *config, const char *name,
                                                 struct error *error);

/* The type of a grader's own problems. */
const char *problem_source_type(const struct backend_config *config);

/* The version's `props` for a problem on the backend or group `judge`. */
NEVER_NULL json_object *problem_source_remote_props(const char *type, const char *judge,
                                                    const char *problem);

/* AlgoJudge's ids of the languages in which a grader's problems can be solved. */
NEVER_NULL json_object *problem_source_languages(const struct backend_config *config,
                                                 const struct judge *backend,
                                                 const struct catalog *catalog);

/* `folder` must outlast it. */
void problem_source_open(struct problem_source *source, struct waiter *waiter,
                         const struct config *config, const struct backend_config *backend,
                         const char *folder);
void problem_source_close(struct problem_source *source);

/* Probes the judge. One that dials in is given time to. */
bool problem_source_reach(struct problem_source *source, struct error *error);

/* These two need it reached. */
bool problem_source_list(struct problem_source *source, struct catalog *catalog,
                         struct error *error);
bool problem_source_fetch(struct problem_source *source, struct statement *statement,
                          struct error *error);

/* A command that needs a judge which dials in listens for it, unless a running gateway does. */

#define DIAL_IN_PORT_REMEDY \
    "stop what has the port, or change `listen`. A gateway that runs with an older configuration " \
    "needs a `reload`"

/* Logs that the command waits for a judge, and returns for how long. */
int64_t dial_in_announce(const struct backend_config *config, int64_t patience_ms);

/* Whether that is why a probe failed, so that waiting is of no use. */
bool dial_in_port_is_taken(const char *why);

/* What a job on one of a grader's own problems would say, for judging one without a Server. */

/* The type that `export` gives, unless the backend is set up to serve only others. */
const char *lookup_type(const struct backend_config *grader);

/* The version's `props`. For an adapter with a type of its own, which must have `list_problems`,
 * they come from the list of problems. `judge` is the grader's name or its group's. NULL on
 * failure. */
json_object *lookup_props(const struct config *config, const struct backend_config *grader,
                          const char *judge, const char *problem, const char *folder,
                          struct error *error);
