/* DOMjudge's documents, as versions 7 to 9 write them. What is read borrows from the document. */
#pragma once

#include "adapters/domjudge/domjudge.h"
#include "adapters/shared/scorecard.h"

/* An id is a string, or in some versions and places a number. NULL if it is neither. */
const char *domjudge_member_id(json_object *object, const char *name);

/* 2030-01-31T12:00:00.123+01:00, to the second. */
bool domjudge_read_time(const char *text, int64_t *wall_ms);
bool domjudge_member_time(json_object *object, const char *name, int64_t *wall_ms);

/* Seconds, as milliseconds. Negative if there are none. */
int64_t domjudge_member_ms(json_object *object, const char *name);

struct domjudge_state {
    bool has_started;
    int64_t ended_at; /* 0 if it has not */
};

bool domjudge_read_state(json_object *document, struct domjudge_state *state, struct error *error);

struct domjudge_submission {
    const char *id;
    int64_t number;                        /* 0 if version 8 shows a chosen id in its place */
    const char *team, *problem, *language; /* each may be NULL */
    int64_t time;                          /* 0 if it does not say */
};

/* Also takes the bare number with which version 7 answers a submission. */
bool domjudge_read_submission(json_object *document, struct domjudge_submission *submission,
                              struct error *error);

struct domjudge_judgement {
    const char *id, *submission_id;
    const char *type; /* NULL while there is no verdict, and if the judgement has been replaced */
    bool has_ended;   /* a verdict can be known before the last test has run */
    int64_t time_ms;  /* of the longest run; negative if unknown */
};

bool domjudge_read_judgement(json_object *document, struct domjudge_judgement *judgement,
                             struct error *error);

/* False unless the judgement type is a verdict on the program. */
bool domjudge_read_verdict(const char *type, enum test_reason *reason, struct error *error);

bool domjudge_read_run(json_object *document, const char *judgement_id, struct scorecard_row *row,
                       struct error *error);

/* Which of DOMjudge's languages a submission goes to. */

/* The document of the language `judge_id`. Without that, of the one that is called as AlgoJudge's
 * `id` or its family is. NULL if the contest has none. */
json_object *domjudge_choose_language(const struct domjudge_site *site, const char *id,
                                      const char *judge_id);

json_object *domjudge_ticket_language(const struct domjudge_site *site,
                                      const struct ticket *ticket);

/* Adds AlgoJudge's id of each language that needs no map. */
void domjudge_list_languages(const struct domjudge_site *site, struct string_list *ids);
