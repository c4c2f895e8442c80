/* Which row of the account, if any, is a submission whose answer was lost, and what a ticket's
 * notes keep for that. The site takes no marker and shows no source, so this rests on turns (see
 * TURN_MS) and on an account that shows no use by others (see STRANGER_MEMORY_MS). Times are the
 * site's, in seconds since 1970. */
#pragma once

#include "adapters/uva/uhunt.h"
#include "protocol/base/json.h"

/* One submission of the gateway's: its row must be dated from `time` to `answer_time`. */
struct uva_sending {
    int64_t sid; /* the site's id */
    int64_t time;
    int64_t answer_time;
};

/* A member that is not known is 0. */
struct uva_notes {
    int64_t problem;  /* the public number, which the form takes */
    int64_t pid;      /* uHunt's id of the same problem, which its rows carry */
    int64_t language; /* the form's value */
    struct uva_sending own;

    /* Of the account's latest submission that is not known to be the gateway's. Each
     * ticket takes it over from the one before. */
    int64_t stranger_time;

    /* How things stood just before it was sent. */
    int64_t newest_sid; /* on the account */
    struct uva_sending previous;
};

/* `stored` may be NULL. */
struct uva_notes uva_notes_read(json_object *stored);

/* Once the submission has its id, what only a search needs is left out. */
void uva_notes_write(const struct uva_notes *notes, json_object *stored);

/* Notes how things stand before a submission. `listing` ends with the account's newest row. */
void uva_note_account(struct uva_notes *notes, const struct uva_notes *previous,
                      const struct uva_listing *listing);

/* The latest time that the submission can bear. */
int64_t uva_latest_time(const struct uva_notes *notes);

/* The listing must hold every row with a higher id than this. */
int64_t uva_search_start(const struct uva_notes *notes);

/* For a listing that was made after uHunt had passed uva_latest_time(). `*sid` is 0 if the site
 * never stored the submission. False if there is no telling. */
bool uva_match_row(const struct uva_notes *notes, const struct uva_listing *listing, int64_t *sid,
                   struct error *error);
