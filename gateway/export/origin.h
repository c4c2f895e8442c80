/* The grader whose problems are read, opened alone and outside any pool. Nothing is submitted. */
#pragma once

#include "gateway/config/config.h"
#include "gateway/export/foreground.h"

struct origin {
    struct foreground *foreground;
    const struct backend_config *config;
    int64_t patience_ms; /* for a judge that is busy, or has asked for quiet */
    struct judge_setup setup;
    struct judge *backend;

    enum outcome outcome; /* of the latest call */
    struct error why;
};

/* The grader of that name, or else the first of that group. */
const struct backend_config *origin_find(const struct config *config, const char *name,
                                         struct error *error);

/* The type of a grader's own problems. */
const char *origin_problem_type(const struct backend_config *config);

/* The version's `props` for a problem on the backend or group `judge`. */
NEVER_NULL json_object *origin_remote_props(const char *type, const char *judge,
                                            const char *problem);

/* AlgoJudge's ids of the languages in which a grader's problems can be solved. */
NEVER_NULL json_object *origin_languages(const struct backend_config *config,
                                         const struct judge *backend,
                                         const struct catalog *catalog);

/* `folder` must outlast it. */
void origin_open(struct origin *origin, struct foreground *foreground, const struct config *config,
                 const struct backend_config *backend, const char *folder);
void origin_close(struct origin *origin);

/* Probes the judge. One that dials in is given time to. */
bool origin_reach(struct origin *origin, struct error *error);

/* These two need it reached. */
bool origin_list(struct origin *origin, struct catalog *catalog, struct error *error);
bool origin_fetch(struct origin *origin, struct statement *statement, struct error *error);
