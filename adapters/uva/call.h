/* One call of the adapter: a chain of steps, each of which makes a request or ends the call. */
#pragma once

#include "adapters/shared/judge_call.h"
#include "adapters/uva/matching.h"
#include "adapters/uva/uva.h"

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

    /* For signing in. */
    uva_step_fn *signed_in;
    int redirects;
};

/* `first` runs on the next turn of the loop. */
NEVER_NULL struct uva_call *uva_call_new(struct judge *judge, uva_step_fn *first, outcome_fn *done,
                                         void *context);

/* Sends a request to the site, with the session. `on_answer` hears whatever comes. */
void uva_request_page(struct uva_call *call, const char *path, struct http_request request,
                      uva_answer_fn *on_answer);

/* Reads `api/PATH` of uHunt. Anything but a whole answer with status 200 ends the call. */
void uva_request_api(struct uva_call *call, uva_answer_fn *on_answer, const char *path_format, ...)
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

/* The session on the site: a cookie in memory, renewed only when the site asks for it. */

/* Reads the front page, and signs in if that offers to. Then `signed_in` runs, with the site's
 * time in the call's `notes`. Otherwise the call is ended. */
void uva_sign_in(struct uva_call *call, uva_step_fn *signed_in);

/* Posts a form to `index.php?QUERY`, as if from the page at `referrer`, which is a path. */
void uva_post(struct uva_call *call, const char *query, const char *referrer,
              const struct buffer *form, uva_answer_fn *on_answer);

/* Follows a redirect within the site. Any other, or one too many, fails the call. */
void uva_follow(struct uva_call *call, const char *location, uva_answer_fn *on_answer);

/* Ends the call, and keeps away for long: insisting could get the account banned. */
void uva_lock_out(struct uva_call *call, const char *why);
