/* uHunt's answers, read. Nothing here does I/O, and a `document` may be NULL. Times are in seconds
 * since 1970. */
#pragma once

#include "adapters/grader.h"
#include "protocol/base/buffer.h"

/* One submission. */
struct uva_row {
    int64_t sid;
    int64_t pid;
    int64_t verdict;
    int64_t runtime_ms;
    int64_t time;
    int64_t language;
};

/* Some submissions of one account. Owns its members. */
struct uva_listing {
    char *username;       /* may be NULL */
    struct uva_row *rows; /* by rising `sid` */
    size_t count;
    size_t unreadable; /* rows that were left out */
};

/* From `subs-user` or `subs-user-last`. On failure there is nothing to clear. */
bool uva_read_listing(json_object *document, struct uva_listing *listing, struct error *error);
void uva_listing_clear(struct uva_listing *listing);

/* NULL if the listing lacks it. */
const struct uva_row *uva_listing_find(const struct uva_listing *listing, int64_t sid);

/* From `uname2uid`. The id is 0 for a name that uHunt does not know. */
bool uva_read_user_id(const struct buffer *body, int64_t *id, struct error *error);

/* From `p/num`. The id is 0 if there is no such problem, or it takes no submissions. */
bool uva_read_pid(const struct buffer *body, int64_t problem, int64_t *pid, struct error *error);

/* From `poll`: when the newest submission of anybody was made, or 0 if there is none. */
bool uva_read_feed(json_object *document, int64_t *newest_time, struct error *error);

/* From `p`: adds the problems that take submissions. */
bool uva_read_problems(json_object *document, struct catalog *catalog, struct error *error);
