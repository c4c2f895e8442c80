/* The statuses of runs and of tests, and lists of runs: the filters that ask for them, and the
 * answers.
 *
 * A filter is a program that the contest's one daemon runs, and a bad one can crash it. So these
 * are the only filters sent, and nothing from outside goes into them but numbers. */
#pragma once

#include "adapters/ejudge/api.h"
#include "protocol/problem/outcome.h"

enum status_kind {
    STATUS_VERDICT,
    STATUS_PARTIAL, /* some tests failed, and only the report says how */
    STATUS_SKIPPED, /* of a test */
    STATUS_WAITING,
    STATUS_NO_VERDICT,
};

struct ejudge_status {
    int code;
    const char *letters; /* NULL if filters and reports have none for it */
    enum status_kind kind;
    enum test_reason reason; /* of a verdict */
    const char *note;        /* what `reason` does not say; may be NULL */
};

/* NULL if it is unknown. */
const struct ejudge_status *ejudge_status_by_code(int64_t code);
const struct ejudge_status *ejudge_status_by_letters(const char *letters);

#define RUN_LIST_SIZE 32

struct ejudge_run {
    int64_t id;
    int64_t status;
    int64_t score; /* before penalties; negative if it has none */
    char uuid[37]; /* these two are empty if it has none */
    struct marker marker;
};

/* The first runs that a filter matched, by rising id. */
struct run_list {
    struct ejudge_run runs[RUN_LIST_SIZE];
    size_t count;
    bool has_more;
    int64_t total;         /* in the contest */
    int64_t judge_seconds; /* ejudge's clock */
};

/* Matches those of these runs that are no longer waiting. `ids` is sorted, and not empty. */
NEVER_NULL char *runs_filter_ended(const int64_t *ids, size_t count);
NEVER_NULL char *runs_filter_marked(struct marker marker);

/* Takes the filter over. */
void runs_request(struct judge_call *call, char *filter, http_done_fn *done);

/* As ejudge_receive(), for the answer to such a request. */
enum outcome runs_receive(struct judge_call *call, const struct http_answer *answer,
                          struct run_list *list, struct error *error);

/* The first with the ticket's marker, or NULL. */
const struct ejudge_run *runs_find(const struct run_list *list, const struct ticket *ticket);

/* A pending ticket's notes hold the id of its run. */
void runs_remember(struct ticket *ticket, int64_t id);
int64_t runs_recall(const struct ticket *ticket); /* negative if the notes are damaged */
