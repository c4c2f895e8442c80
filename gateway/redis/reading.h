/* A view that is being read. It takes one script after another, so that a long one holds up neither
 * Redis nor the loop. Only the files of the views use this. */
#pragma once

#include "gateway/redis/script.h"
#include "gateway/redis/views.h"

struct reading;

typedef void reading_step_fn(struct reading *reading);
typedef void reading_take_fn(struct reading *reading, const redisReply *reply);

struct reading {
    struct call call;
    struct call *command;
    reading_take_fn *take;
    reading_step_fn *then; /* follows a search for ids, or for stories to index; may be NULL */

    struct link *link;
    char *namespace;
    struct view view;

    json_object *document;
    json_object *items;   /* the document's list, which grows with each page */
    json_object *scratch; /* whatever else the view gathers on its way */
    size_t position;      /* in a list that is read a page at a time */
    size_t count;         /* of the results that it has passed on */
    char *cursor;         /* where the next page starts */
    const char *source;   /* the stream or the index that it has come to */

    view_done_fn *done;
    void *context;
};

/* The caller takes its first step. */
NEVER_NULL struct reading *reading_new(struct link *link, const char *namespace,
                                       const struct view *view, view_done_fn *done, void *context);

/* The reading is over once a reply leads to no further script. */
void reading_ask(struct reading *reading, struct script *script, reading_take_fn *take);

/* Adds an empty list to the document. */
NEVER_NULL json_object *reading_add_list(struct reading *reading, const char *name);

/* The first steps of the views that have files of their own. */
void reading_find_ids(struct reading *reading);
void reading_list_results(struct reading *reading);
void reading_list_failed(struct reading *reading);
