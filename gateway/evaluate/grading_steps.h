/* The inside of a grading. sending.c gets the submission to the judge, watching.c follows it there,
 * and grading.c has the ticket and the beginning and end of each attempt. */
#pragma once

#include "gateway/evaluate/grading.h"

#define GRADING_TIMEOUT_MS (10 * MINUTE_MS) /* unless the backend has a `timeout` */

struct grading {
    struct call call; /* of the attempt under way */
    const char *job_folder;
    const struct ticket_store *store;
    struct demand *demand;
    struct ticket ticket;
    char *bound_to; /* the backend that may have the submission, or NULL */
    char *site;     /* what that name stood for at the time */

    /* For the attempt under way. */
    struct attempt *attempt;
    struct member *member;
    struct result *result;
    char *folder;
    char *mishap; /* why its submit failed */
    int64_t turn_began;
    struct timer *pause;
    struct call *step;
};

bool grading_takes_turns(const struct grading *grading);
void grading_pass_turn(struct grading *grading);
void grading_forget_baton(struct grading *grading);
void grading_remove_folder(struct grading *grading);

/* Binds the ticket to the backend, or sets it free if it is new. See `ticket_store.keep`. */
struct call *grading_keep_ticket(struct grading *grading, ticket_kept_fn *done);

/* No judge has the submission, so any may get it. */
void grading_start_over(struct grading *grading);

/* Each of these three ends the attempt, which may free the grading. The last gives the ticket's
 * result. */
void grading_finish(struct grading *grading, enum outcome outcome, const char *why);
void grading_withdraw(struct grading *grading, const char *why);
void grading_conclude(struct grading *grading, bool is_judges_word);

/* For a ticket that is new, in doubt, and pending. */
void sending_start(struct grading *grading);
void watching_search(struct grading *grading);
void watching_await_verdict(struct grading *grading);
