/* What operators see, read from Redis as JSON, so that it covers every replica. The commands and
 * the web pages show the same documents, which docs/reference/commands.md describes. None holds a
 * source, a lease token or a secret.
 *
 * No list is cut in silence. A document has `more` if the limit has left something out, and
 * `keptSince` if Redis has dropped the part of the range before that time. */
#pragma once

#include "gateway/redis/link.h"
#include "protocol/base/json.h"

enum view_kind {
    VIEW_OVERVIEW,  /* {fingerprint?, heldJobs, control: {field: {by, at}}, instances, backends} */
    VIEW_JOBS,      /* {heldJobs, jobs: [{jobId, and the fields of aj:job:*}], trials} */
    VIEW_HISTORIES, /* {stories: [...], matches?} of a job or a submission, oldest first */
    VIEW_FAILURES,  /* {failures: [{id, at, the event's fields, judgedSince}]}, oldest first */
    VIEW_EVENTS,    /* {events: [{id, at, the event's fields}]}, oldest first */
    VIEW_DIFFERENCES, /* {compared, skipped, differences: [{id, at, its fields}]}, oldest first */
    VIEW_JOURNAL,     /* as VIEW_EVENTS, without the moves of jobs */
    VIEW_RESULTS,     /* {submissions: [each one's latest result], seen}, newest first */
    VIEW_FAILED,      /* {needRejudge, causes, submissions}, those that need a rejudge first */
    VIEW_IDS,         /* {matches: [{submissionId, jobId?}]}, one for each submission */
    VIEW_HELD_IDS,    /* the same, among the held jobs */
    VIEW_FIGURES, /* {since, until, stepMs, points, total, backends}, of `filter.backend` or all */
};

/* Each text must be the whole value, in any letter case. NULL lets any pass. */
struct history_filter {
    const char *backend;
    const char *verdict;
    const char *language;
    bool failed;
};

/* The least of an id that is searched for as its start or its end. */
#define VIEW_MIN_ID_PART 4

struct view {
    enum view_kind kind;
    const char *id;   /* stories and ids: a job's or a submission's. Events: only those after it */
    int64_t since_ms; /* a wall time, or 0 */
    int64_t until_ms; /* the same */
    int64_t limit;    /* 0 for all. Of jobs the oldest are kept, and of the rest the newest */

    /* For results. */
    struct history_filter filter;
    const struct string_list *submissions; /* only these, in their order; may be NULL */

    /* Takes each result as it is read, in place of the document's list. May be NULL. */
    void (*take_result)(void *context, json_object *result);
    void *context;

    /* Stories that an earlier release filed are put in the index first, however long that takes.
     * Otherwise the document has `isIndexing` while some are missing. */
    bool awaits_index;
};

/* A copy that owns what it points to. */
struct view view_copy(const struct view *view);
void view_clear(struct view *copy);

/* Whether it has the form of an event's id. Events ignore any other. */
bool view_is_entry_id(const char *text);

/* The id that a document of VIEW_IDS has found: the job's, or else the submission's. NULL unless
 * there is just one match. */
const char *view_only_match(json_object *ids);

/* For a document that has several matches: a sentence, and a line for each. The caller frees it. */
NEVER_NULL char *view_explain_matches(json_object *ids, const char *text);

/* `document` is NULL if Redis was lost. */
typedef void view_done_fn(void *context, json_object *document);

/* Only while the link is up. `view` is copied. */
struct call *view_read(struct link *link, const char *namespace, const struct view *view,
                       view_done_fn *done, void *context);
