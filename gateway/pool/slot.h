/* Each run on a judge holds a slot, a probe's too. A slot counts here from the moment that it is
 * asked for, and may be used once the arbiter has granted it. */
#pragma once

#include "gateway/pool/member.h"

/* `slot` is NULL if other replicas have them all. The member then rests for a moment. */
typedef void slot_fn(void *context, struct slot *slot);

struct slot {
    struct call call;
    struct member *member;
    struct slot_request request;
    bool granted;
    bool outlasts_attempt; /* the judge may have the submission, so a cancel frees no room there */

    struct call *asking;
    struct timer *pause;
    slot_fn *done;
    void *context;
    struct slot *prev, *next;
};

/* Unless `is_due`, the member has a free one. `job_id` is borrowed. */
struct call *slot_ask(struct member *member, const char *job_id, bool is_due, slot_fn *done,
                      void *context);

/* For a probe, which waits until it gets one. */
struct call *slot_await(struct member *member, slot_fn *done, void *context);

/* NULL is allowed. */
void slot_free(struct slot *slot);
