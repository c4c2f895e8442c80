/* How `init` tells a judge from its address. An adapter only names the questions and reads their
 * answers; `init` finds where to ask. A question changes nothing on the judge, needs no secret, and
 * must do no harm to a site that is something else. */
#pragma once

#include "protocol/base/http.h"
#include "protocol/base/json.h"
#include "protocol/problem/language.h"

/* What the answers have shown. */
struct recognition {
    struct string_list languages; /* AlgoJudge's ids; empty if the judge does not say */
    struct buffer make;           /* differs between machines that are unlike; never shown */
    bool is_locked;               /* it wants a secret that its adapter does not require */
};

struct recogniser_question {
    const char *path;   /* below `url` */
    const char *json;   /* the body of a POST; NULL for a GET */
    const char *header; /* may be NULL */

    /* Whether this judge would answer so. `document` is NULL unless the body is JSON. */
    bool (*read)(const struct http_answer *answer, json_object *document,
                 struct recognition *recognition);
};

/* A key of the adapter that only the operator can fill in. */
struct key_to_fill {
    const char *key;
    const char *what;      /* follows "put" or "set it to" */
    const char *parameter; /* of a pasted address, if one may hold the value */
};

/* In each array, a zeroed item ends the list early. */
struct recogniser {
    const char *homes[2]; /* where `url` usually lies, below the address that people know */
    const char *pages[2]; /* folders where it answers any path, so that `url` is above them */
    struct recogniser_question questions[3]; /* asked in turn; all must be answered as expected */
    struct key_to_fill keys_to_fill[3];
};

/* Adds each language that needs no description, and that `listing` has. */
void recognition_add_languages(struct recognition *recognition, json_object *listing,
                               bool (*has)(json_object *listing, const struct language *language));

void recognition_clear(struct recognition *recognition);
