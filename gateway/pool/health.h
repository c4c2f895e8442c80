/* Decides whether a backend works. Every answer and every probe is reported here, and nowhere else
 * is health changed.
 *
 * A failure starts a checkup, and the backend gets no new work until it ends. The checkup tells a
 * broken backend from a job that breaks backends, and one broken compiler from a broken machine.
 * A backend without a probe is down once three different jobs have failed in a row. */
#pragma once

#include "gateway/pool/member.h"

void health_start(struct member *member);
void health_stop(struct member *member);

bool health_has_probe(const struct member *member);

/* Each of these comes just after the call's slot was freed, since a checkup will need one. */
void health_note_result(struct member *member);
void health_note_busy(struct member *member, const char *why);
void health_note_failure(struct member *member, struct member_language *language,
                         const char *job_id, const char *why);

/* The end of a poll, or of a search for a ticket. It is no job's fault. */
void health_note_inquiry(struct member *member, enum outcome outcome, const char *why);

/* Finds out whether a language works now. `done` gets OUTCOME_DONE if it does. Cancelling only
 * stops the caller from hearing. */
struct call *health_confirm(struct member *member, struct member_language *language,
                            outcome_fn *done, void *context);

/* Probes a language that a job is waiting for, if that is needed and a slot is free. */
void health_try_language(struct member *member, struct member_language *language);

/* Whether a probe is under way that may soon let it take a language for the first time. */
bool health_is_preparing(const struct member *member, const struct member_language *language);
