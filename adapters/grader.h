/* A grader's unit of work: a submission, and the ticket that follows it through the judge. */
#pragma once

#include "protocol/runner/result.h"

/* Every path is absolute. */
struct submission {
    const char *job_id; /* the same on every delivery, so a marker can be derived from it */
    const char *submission_id;
    const char *problem_type;
    const char *language; /* as the participant chose it; may be NULL */
    const char *source_path;
    const char *file_name;      /* the participant's: text, never to be used as a path */
    const char *package_folder; /* unpacked; NULL if the problem has none */

    /* The Server's opaque documents. Each may be NULL. */
    json_object *props;
    json_object *problem_version_props;
    json_object *config;
};

enum ticket_state {
    TICKET_NEW,      /* the judge surely does not have it */
    TICKET_IN_DOUBT, /* it may have been sent */
    TICKET_PENDING,  /* the judge has it */
    TICKET_GRADED,   /* `result` is its verdict, or the judge's own failure to give one */
};

struct ticket {
    const struct submission *submission;
    const struct backend_language *language; /* NULL if the backend lists none */
    const char *folder;                      /* empty, the adapter's to use */

    /* The adapter's to change. `state` and `memo` are kept in Redis, so they outlive a crash, a
     * release and a lost lease. */
    enum ticket_state state;
    json_object *memo; /* an object that only the adapter reads; never a secret */
    struct result result;
};
