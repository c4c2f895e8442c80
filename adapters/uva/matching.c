#include "adapters/uva/matching.h"

#include <inttypes.h>
#include <sys/param.h>

static const struct {
    const char *name;
    size_t offset;
} members[] = {
    {"problem", offsetof(struct uva_notes, problem)},
    {"pid", offsetof(struct uva_notes, pid)},
    {"language", offsetof(struct uva_notes, language)},
    {"sid", offsetof(struct uva_notes, own.sid)},
    {"time", offsetof(struct uva_notes, own.time)},
    {"answerTime", offsetof(struct uva_notes, own.answer_time)},
    {"strangerTime", offsetof(struct uva_notes, stranger_time)},
    {"newestSid", offsetof(struct uva_notes, newest_sid)},
    {"previousSid", offsetof(struct uva_notes, previous.sid)},
    {"previousTime", offsetof(struct uva_notes, previous.time)},
    {"previousAnswerTime", offsetof(struct uva_notes, previous.answer_time)},
};

struct uva_notes uva_notes_read(json_object *stored)
{
    struct uva_notes notes = {0};

    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_member_int(stored, members[i].name, (int64_t *)((char *)&notes + members[i].offset));
    return notes;
}

void uva_notes_write(const struct uva_notes *notes, json_object *stored)
{
    struct uva_notes kept = *notes;

    if (kept.own.sid) {
        kept.newest_sid = 0;
        kept.previous = (struct uva_sending){0};
    }
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        int64_t value = *(int64_t *)((char *)&kept + members[i].offset);

        if (value)
            json_set_int(stored, members[i].name, value);
        else
            json_object_object_del(stored, members[i].name);
    }
}

/* The time that was noted is the web server's, and a row's is the database's. */
#define CLOCK_SLACK_SECONDS 5
#define OWN_SECONDS (TURN_OWN_MS / SECOND_MS)

void uva_note_account(struct uva_notes *notes, const struct uva_notes *previous,
                      const struct uva_listing *listing)
{
    const struct uva_row *newest = listing->count ? &listing->rows[listing->count - 1] : NULL;

    notes->newest_sid = newest ? newest->sid : 0;
    notes->previous = previous->own;
    notes->stranger_time =
        newest && newest->sid > previous->own.sid ? newest->time : previous->stranger_time;
}

int64_t uva_latest_time(const struct uva_notes *notes)
{
    return notes->own.time + OWN_SECONDS;
}

/* There is no slack unless an id tells the gateway's previous submission from this one. */
static int64_t earliest_time(const struct uva_notes *notes)
{
    return notes->own.time - (notes->previous.sid ? CLOCK_SLACK_SECONDS : 0);
}

/* One lower than needed, since uHunt does not promise to include the row that it is given. */
int64_t uva_search_start(const struct uva_notes *notes)
{
    return MAX((notes->previous.sid ? notes->previous.sid : notes->newest_sid) - 1, 0);
}

/* The previous submission shows whether uHunt has the account's rows, and dates them as noted. */
static bool check_previous(const struct uva_sending *previous, const struct uva_listing *listing,
                           struct error *error)
{
    const struct uva_row *row = uva_listing_find(listing, previous->sid);
    int64_t latest = previous->answer_time ? previous->answer_time : previous->time + OWN_SECONDS;

    if (!row)
        return error_set(error, "uHunt lacks the earlier submission %" PRId64, previous->sid);
    if (row->time < previous->time - CLOCK_SLACK_SECONDS ||
        row->time > latest + CLOCK_SLACK_SECONDS)
        return error_set(error, "the clocks of uHunt and the site differ by about %" PRId64 " s",
                         row->time - previous->time);
    return true;
}

/* Later rows may be other tickets'. */
static bool is_in_turn(const struct uva_notes *notes, const struct uva_row *row)
{
    return row->sid > MAX(notes->newest_sid, notes->previous.sid) &&
           row->time <= uva_latest_time(notes);
}

bool uva_match_row(const struct uva_notes *notes, const struct uva_listing *listing, int64_t *sid,
                   struct error *error)
{
    *sid = 0;
    if (listing->unreadable)
        return error_set(error, "uHunt lists a submission that cannot be read");
    if (notes->previous.sid && !check_previous(&notes->previous, listing, error))
        return false;

    for (const struct uva_row *row = listing->rows; row < listing->rows + listing->count; row++) {
        if (!is_in_turn(notes, row))
            continue;
        if (*sid || row->pid != notes->pid || row->language != notes->language)
            return error_set(error, "somebody else has used the account meanwhile");
        if (row->time < earliest_time(notes))
            return error_set(error, "submission %" PRId64 " fits, but is dated too early",
                             row->sid);
        *sid = row->sid;
    }
    if (*sid && notes->stranger_time &&
        notes->stranger_time > notes->own.time - STRANGER_MEMORY_MS / SECOND_MS)
        return error_set(error, "submission %" PRId64 " fits, but others use the account", *sid);
    return true;
}
