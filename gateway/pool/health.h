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

/* For checkup.c. `language` is NULL for a grader's probe. The last two take the backend down. */
void health_note_probe_passed(struct member *member, struct member_language *language);
void health_note_probe_busy(struct member *member, const char *why);
void health_note_probe_failed(struct member *member, struct member_language *language,
                              const char *why);
void health_note_unusable(struct member *member, const char *why);
void health_note_no_language_works(struct member *member);

/* For a language whose last probe failed. */
struct error health_explain_language(const struct member_language *language);

/* Probes a language that a job is waiting for, if that is needed and a slot is free. */
void health_try_language(struct member *member, struct member_language *language);

/* Whether a probe is under way that may soon let it take a language for the first time. */
bool health_is_preparing(const struct member *member, const struct member_language *language);
