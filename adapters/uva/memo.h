/* What is kept of a submission in its ticket. Times are the site's, in seconds since 1970. */
#pragma once

#include "protocol/base/json.h"

/* A member that is not known is 0. */
struct uva_memo {
    int64_t problem;  /* the public number, which the form takes */
    int64_t pid;      /* uHunt's id of the same problem, which its rows carry */
    int64_t language; /* the form's value */
    int64_t sid;      /* the site's id of the submission */

    /* How things stood just before it was sent. */
    int64_t time;
    int64_t newest_sid;    /* on the account */
    int64_t previous_sid;  /* the gateway's own last submission, */
    int64_t previous_time; /* and the `time` of that one */
};

/* `stored` may be NULL. */
struct uva_memo uva_memo_read(json_object *stored);
void uva_memo_write(const struct uva_memo *memo, json_object *stored);
