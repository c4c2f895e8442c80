/* Takes submissions through a rejudge on the Server, as the pool has room for them. */
#pragma once

#include "gateway/cli/console.h"
#include "gateway/cli/export/manager.h"

enum rejudge_stage {
    REJUDGE_PLANNED,
    REJUDGE_IN_DOUBT, /* the request may or may not have reached the Server */
    REJUDGE_ASKED,
    REJUDGE_ENDED,
};

struct rejudge {
    json_object *old; /* the result that was selected */
    enum rejudge_stage stage;
    bool has_note;       /* in Redis */
    bool has_spent_note; /* of another rejudge, whose result has come since */
    int64_t attempts;    /* how many the Server had before; -1 if it does not say */
    int64_t asked_at;    /* steady time, as is `look_at` */
    int64_t look_at;     /* when to ask the Server how it is doing */
    int doubts;
    bool is_held;
    bool has_slot; /* here or on another Runner, so that it waits in no queue */

    /* Once it has ended; either may be NULL. */
    json_object *new;
    char *remark;
};

struct rejudging {
    struct console *console;
    struct manager *manager;
    char *selection; /* the filters as they were typed */
    struct rejudge *items;
    size_t count;
};

/* Adds the results, which are newest first, and whatever a command with the same selection had
 * begun before it was cut off. They are rejudged oldest first. */
bool rejudging_plan(struct rejudging *rejudging, json_object *results);

/* False, with the console's error set, if it stopped before all had ended. */
bool rejudging_run(struct rejudging *rejudging);

/* For when the new results have been shown. From then on, the same command starts a new rejudge. */
bool rejudging_finish(struct rejudging *rejudging);

void rejudging_clear(struct rejudging *rejudging);
