/* What operators see, read from Redis as JSON, so that it covers every replica. The commands and
 * the web pages show the same documents, which docs/reference/commands.md describes. None holds a
 * source, a lease token or a secret. */
#pragma once

#include "gateway/redis/link.h"
#include "protocol/base/json.h"

enum view_kind {
    VIEW_OVERVIEW,  /* {fingerprint?, heldJobs, control: {field: {by, at}}, instances, backends} */
    VIEW_JOBS,      /* {heldJobs, jobs: [{jobId, and the fields of aj:job:*}]}, oldest first */
    VIEW_HISTORIES, /* {stories: [...]} of a job or a submission, held or ended, oldest first */
    VIEW_FAILURES,  /* {failures: [{id, at, the event's fields, judgedSince}]}, oldest first */
    VIEW_EVENTS,    /* {events: [{id, at, the event's fields}]}, oldest first */
    VIEW_DIFFERENCES, /* {compared, skipped, differences: [{id, at, its fields}]}, oldest first */
};

struct view {
    enum view_kind kind;
    const char *id;   /* stories: the job's or the submission's. Events: only those after it */
    int64_t since_ms; /* of a stream: a wall time, or 0 */
    int64_t limit;    /* 0 for all. Of jobs the oldest are kept, and of the rest the newest */
};

/* Whether it has the form of an event's id. Events ignore any other. */
bool view_is_entry_id(const char *text);

/* `document` is NULL if Redis was lost. */
typedef void view_done_fn(void *context, json_object *document);

/* Only while the link is up. `view` is copied. */
struct call *view_read(struct link *link, const char *namespace, const struct view *view,
                       view_done_fn *done, void *context);
