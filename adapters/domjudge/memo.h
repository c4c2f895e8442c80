/* What a ticket remembers of its submission. */
#pragma once

#include "adapters/domjudge/domjudge.h"

/* Before it is sent, the id that it is to have, if the account may choose one. */
#define NOTE_MARKER "marker"

/* Otherwise the team's highest number until then, the judge's time, and what is sent. */
#define NOTE_AFTER "after"
#define NOTE_AT "at"
#define NOTE_PROBLEM "problem"
#define NOTE_LANGUAGE "language"

/* When the team last made a submission that is not known to be the gateway's, if that is recent.
 * Each ticket takes it over from the one before. */
#define NOTE_STRANGER_AT "strangerAt"

/* Once it is pending, its id and, if the judge says, its number in the database. */
#define NOTE_ID "id"
#define NOTE_NUMBER "number"

/* How often its runs have been asked for in vain. */
#define NOTE_TRIES "tries"

static inline void domjudge_note_stored(struct ticket *ticket, const char *id, int64_t number)
{
    json_set_string(ticket->notes, NOTE_ID, id);
    if (number)
        json_set_int(ticket->notes, NOTE_NUMBER, number);
    ticket->state = TICKET_PENDING;
}
