/* What is kept of a submission in its ticket. Times are the site's, in seconds since 1970. */
#pragma once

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
