/* One round of probes on a backend: the adapter's own, and then on an executor one program after
 * another until one passes. Each outcome goes to health.h, which says what it means. */
#pragma once

#include "gateway/pool/member.h"

/* These two end by themselves. `language` is tried first, and may be NULL. */
void checkup_start(struct member *member, struct member_language *language);

/* The backend gets no new work until it ends. */
void checkup_start_suspicious(struct member *member, struct member_language *language);

/* Finds out whether a language works now. `done` gets OUTCOME_DONE if it does. Cancelling only
 * stops the caller from hearing. */
struct call *checkup_confirm(struct member *member, struct member_language *language,
                             outcome_fn *done, void *context);

/* Whether one that was started for this language is under way. */
bool checkup_is_about(const struct member *member, const struct member_language *language);

/* A remote grader's probe is only a read, and its slots may all be taken by pending tickets. */
bool checkup_needs_slot(const struct member *member);

void checkup_stop_all(struct member *member);
