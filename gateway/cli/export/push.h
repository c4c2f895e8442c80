/* Creates a problem through the Server's API. It looks before each write, so a push can be cut off
 * at any point and repeated, and nothing is doubled. */
#pragma once

#include "gateway/cli/export/draft.h"
#include "gateway/cli/export/manager.h"

enum push_result {
    PUSH_CREATED,
    PUSH_UPDATED,   /* its statement, its limits or its package have changed */
    PUSH_UNCHANGED, /* the Server has it already */
    PUSH_KEPT,      /* a manager has edited or archived it, or the judge now hides its statement */
    PUSH_FAILED,    /* this problem alone */
    PUSH_STOPPED,   /* no other would get through either */
};

/* A Server that is away is tried again for up to `patience_ms`. */
enum push_result push_draft(struct manager *manager, const struct draft *draft, int64_t patience_ms,
                            struct error *error);
