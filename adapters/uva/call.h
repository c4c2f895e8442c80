/* One call of the adapter: a chain of steps, each of which makes a request or ends the call. */
#pragma once

#include "adapters/shared/judge_call.h"
#include "adapters/uva/memo.h"
#include "adapters/uva/uva.h"

#define UVA_ANSWER_BYTES (4 * MIB)
#define UVA_SOURCE_BYTES MIB

struct uva_call;

typedef void uva_step_fn(struct uva_call *call);
typedef void uva_answer_fn(struct uva_call *call, const struct http_answer *answer);

struct uva_call {
    struct judge_call base;
    struct uva *uva;
    int64_t rest_ms; /* how long the judge is left alone if a request fails */
    uva_step_fn *first;
    uva_answer_fn *on_answer;

    /* What the call is about. */
    struct ticket *ticket;
    struct uva_notes notes; /* the ticket's, to work on */
    struct ticket *const *tickets;
    size_t ticket_count;
    struct catalog *catalog;
    struct statement *statement;

    /* For session.c. */
    uva_step_fn *signed_in;
    int redirects;
};

/* `first` runs on the next turn of the loop. */
NEVER_NULL struct uva_call *uva_call_new(struct judge *judge, uva_step_fn *first, outcome_fn *done,
                                         void *context);

/* Sends a request to the site, with the session. `on_answer` hears whatever comes. */
void uva_visit(struct uva_call *call, struct http_request request, uva_answer_fn *on_answer);

/* Reads `api/PATH` of uHunt. Anything but a whole answer with status 200 ends the call. */
void uva_ask(struct uva_call *call, uva_answer_fn *on_answer, const char *path_format, ...)
    PRINTF_LIKE(3, 4);

/* Each of the following ends the call, and frees it. */

void uva_done(struct uva_call *call);
void uva_done_with_notes(struct uva_call *call); /* which goes into the ticket */
void uva_end(struct uva_call *call, enum outcome outcome, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The judge is at fault, so it gets a rest too. */
void uva_fail(struct uva_call *call, const char *format, ...) PRINTF_LIKE(2, 3);

/* For an answer of the site that has a fault or an unwanted status. */
void uva_refused(struct uva_call *call, const struct http_answer *answer);
