/* With a marker, the judge says whether it has a submission, and refuses a second one. Without,
 * the submission is the one that the team made in the ticket's turn (see TURN_MS), provided that
 * nobody else is seen to submit for the team (see STRANGER_MEMORY_MS). */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "adapters/domjudge/api.h"
#include "adapters/domjudge/documents.h"
#include "adapters/domjudge/domjudge.h"
#include "adapters/formats/hosting.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"

struct domjudge_search {
    struct domjudge_call call;
    struct ticket *ticket;
    bool has_probed; /* since what the last probe found stands in the job's way */
    int64_t now;     /* the judge's time, from before its list was made */
    int64_t after, at;
    int64_t stranger_at; /* 0 if none has been seen */

    /* The first submission that could be the ticket's. */
    char *id;
    int64_t number;
};

static void search_clear(void *context)
{
    free(((struct domjudge_search *)context)->id);
}

static struct call *search_start(struct judge *judge, struct ticket *ticket, timer_fn *begin,
                                 outcome_fn *done, void *context)
{
    struct domjudge_search *search = domjudge_call_new(sizeof *search, judge, begin, done, context);

    search->call.clear = search_clear;
    search->ticket = ticket;
    return &search->call.base.call;
}

static void ask_state(struct domjudge_search *search, domjudge_reply_fn *on_reply)
{
    domjudge_send(&search->call, (struct domjudge_request){.path = "/state"}, on_reply);
}

static void ask_marker(struct domjudge_search *search, domjudge_reply_fn *on_reply)
{
    const char *marker = json_member_string(search->ticket->notes, NOTE_MARKER);

    domjudge_send(&search->call, (struct domjudge_request){"/submissions/", .id = marker},
                  on_reply);
}

/* Ends the call, unless the judge says that it has no such submission. */
static bool end_unless_absent(struct domjudge_search *search, const struct domjudge_reply *reply)
{
    struct domjudge_submission found;
    struct error error;

    if (!reply->answer->fault && reply->answer->status == 404)
        return false;
    if (domjudge_end_on_failure(&search->call, reply))
        return true;
    bool is_read = domjudge_read_submission(reply->document, &found, &error);
    if (is_read)
        domjudge_note_stored(search->ticket, found.id, found.number);
    judge_call_end(&search->call.base, is_read ? OUTCOME_DONE : OUTCOME_FAILED, error.text);
    return true;
}

/* Not one with a marker, from a replica that has already seen the account get `api_writer`. */
static bool is_teams(const struct domjudge_search *search,
                     const struct domjudge_submission *submission)
{
    const char *team = search->call.domjudge->site.team_id;

    return team && text_equal(submission->team, team) &&
           strlen(submission->id) != sizeof(struct marker) - 1;
}

/* Preparing. */

/* The previous ticket has accounted for all up to its own turn, and for its own submission. */
static bool is_unaccounted(const struct domjudge_search *search,
                           const struct domjudge_submission *submission)
{
    int64_t seen = 0, own = 0;

    json_member_int(search->ticket->previous, NOTE_AFTER, &seen);
    json_member_int(search->ticket->previous, NOTE_NUMBER, &own);
    return submission->number > seen && submission->number != own;
}

static bool take_earlier(void *context, json_object *item, struct error *error)
{
    struct domjudge_search *search = context;
    struct domjudge_submission submission;

    if (!domjudge_read_submission(item, &submission, error))
        return false;
    if (!is_teams(search, &submission))
        return true;
    search->after = MAX(search->after, submission.number);
    if (is_unaccounted(search, &submission))
        search->stranger_at = MAX(search->stranger_at, submission.time);
    return true;
}

static void on_earlier_listed(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_search *search = context;

    if (domjudge_end_on_failure(&search->call, reply))
        return;
    json_set_int(search->ticket->notes, NOTE_AFTER, search->after);
    if (search->stranger_at > search->at - STRANGER_MEMORY_MS)
        json_set_int(search->ticket->notes, NOTE_STRANGER_AT, search->stranger_at);
    judge_call_end(&search->call.base, OUTCOME_DONE, NULL);
}

/* After the end DOMjudge would take the submission, and never show its judgement. */
static void on_state_read_before(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_search *search = context;
    json_object *notes = search->ticket->notes;
    struct error error;
    enum outcome outcome = domjudge_check_contest(search->call.domjudge, reply, &error);

    if (outcome != OUTCOME_DONE || json_has(notes, NOTE_MARKER)) {
        judge_call_end(&search->call.base, outcome, error.text);
    } else if (!reply->answer->date_ms) {
        judge_call_end(&search->call.base, OUTCOME_FAILED, "its web server sends no Date header");
    } else {
        search->at = reply->answer->date_ms;
        json_set_int(notes, NOTE_AT, search->at);
        json_member_int(search->ticket->previous, NOTE_STRANGER_AT, &search->stranger_at);
        domjudge_send(&search->call,
                      (struct domjudge_request){"/submissions", .take = take_earlier},
                      on_earlier_listed);
    }
}

static void on_package_uploaded(void *context, enum outcome outcome, const char *why)
{
    struct domjudge_search *search = context;

    search->call.base.step = NULL;
    if (outcome == OUTCOME_DONE)
        ask_state(search, on_state_read_before);
    else
        judge_call_end(&search->call.base, outcome, why);
}

/* An earlier delivery may have sent it, whatever Redis remembers. */
static void on_marker_sought_before(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_search *search = context;

    if (end_unless_absent(search, reply))
        return;
    if (hosting_applies(search->ticket))
        search->call.base.step = domjudge_upload_package(search->call.base.judge, search->ticket,
                                                         on_package_uploaded, search);
    else
        ask_state(search, on_state_read_before);
}

static void begin_preparing(void *context);

static void on_site_probed(void *context, enum outcome outcome, const char *why)
{
    struct domjudge_search *search = context;

    search->call.base.step = NULL;
    search->has_probed = true;
    if (outcome == OUTCOME_DONE)
        begin_preparing(search);
    else
        judge_call_end(&search->call.base, outcome, why);
}

static bool check_site(const struct domjudge_site *site, const struct ticket *ticket,
                       json_object *language, struct error *why)
{
    double factor;

    if (!language)
        return error_set(why, "the contest has no language \"%s\"; map it under `languages`",
                         ticket_language(ticket) ? ticket_language(ticket) : "");
    if (!hosting_applies(ticket))
        return true;
    if (site->obstacles.count || !site->may_host)
        return error_set(why, "it cannot judge packages: %s",
                         site->obstacles.count ? site->obstacles.items[0]
                                               : "its `problem_types` lack them");
    return !json_member_number(language, "time_factor", &factor) || factor >= 1 ||
           error_set(why, "the time factor of %s would stop a run early; raise it to 1",
                     domjudge_member_id(language, "id"));
}

static void begin_preparing(void *context)
{
    struct domjudge_search *search = context;
    struct ticket *ticket = search->ticket;
    const struct domjudge_site *site = &search->call.domjudge->site;
    json_object *language = domjudge_ticket_language(site, ticket);
    struct error why;

    if (!ticket->problem && !hosting_applies(ticket)) {
        judge_call_end(&search->call.base, OUTCOME_UNFIT, "the job names no problem of the judge");
    } else if (!ticket->problem && !hosting_check(ticket, &why)) {
        judge_call_end(&search->call.base, OUTCOME_UNFIT, why.text);
    } else if (!ticket->problem && hosting_refuse_source(ticket)) {
        judge_call_end(&search->call.base, OUTCOME_DONE, NULL);
    } else if (!check_site(site, ticket, language, &why)) {
        if (search->has_probed)
            judge_call_end(&search->call.base, OUTCOME_UNFIT, why.text);
        else
            search->call.base.step =
                domjudge_probe(search->call.base.judge, on_site_probed, search);
    } else if (site->takes_markers) {
        json_set_string(ticket->notes, NOTE_MARKER, ticket_marker(ticket).text);
        ask_marker(search, on_marker_sought_before);
    } else {
        json_set_string(ticket->notes, NOTE_PROBLEM, ticket->problem);
        json_set_string(ticket->notes, NOTE_LANGUAGE, domjudge_member_id(language, "id"));
        ask_state(search, on_state_read_before);
    }
}

struct call *domjudge_prepare(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                              void *context)
{
    return search_start(judge, ticket, begin_preparing, done, context);
}

/* Finding. */

/* The database takes "Hello" for "hello". */
static bool is_as_noted(const struct domjudge_search *search, const char *name, const char *id)
{
    const char *noted = json_member_string(search->ticket->notes, name);

    return noted && id && strcasecmp(noted, id) == 0;
}

static bool take_candidate(void *context, json_object *item, struct error *error)
{
    struct domjudge_search *search = context;
    struct domjudge_submission submission;

    if (!domjudge_read_submission(item, &submission, error))
        return false;
    if (!is_teams(search, &submission) || submission.number <= search->after)
        return true;
    if (!submission.time)
        return error_set(error, "submission %" PRId64 " has no time", submission.number);
    if (submission.time > search->at + TURN_OWN_MS)
        return true;
    if (!search->id && is_as_noted(search, NOTE_PROBLEM, submission.problem) &&
        is_as_noted(search, NOTE_LANGUAGE, submission.language)) {
        search->number = submission.number;
        search->id = xstrdup(submission.id);
    } else {
        search->stranger_at = submission.time;
    }
    return true;
}

static void on_candidates_listed(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_search *search = context;

    if (domjudge_end_on_failure(&search->call, reply))
        return;
    if (search->id && !search->stranger_at) {
        domjudge_note_stored(search->ticket, search->id, search->number);
    } else if (search->now > search->at + TURN_OWN_MS) { /* it can no longer land in another turn */
        if (search->id)
            log_warning("job %s is sent again, since others submit for the team and submission %s "
                        "may be theirs",
                        search->ticket->submission->job_id, search->id);
        search->ticket->state = TICKET_NEW;
    }
    judge_call_end(&search->call.base, OUTCOME_DONE, NULL);
}

static void on_state_read_after(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_search *search = context;
    struct domjudge_state state;
    struct error error;

    if (domjudge_end_on_failure(&search->call, reply))
        return;
    if (!domjudge_read_state(reply->document, &state, &error)) {
        judge_call_end(&search->call.base, OUTCOME_FAILED, error.text);
        return;
    }
    /* The list hides what came after the end, so time stands still there. */
    search->now = state.ended_at ? state.ended_at : reply->answer->date_ms;
    domjudge_send(&search->call, (struct domjudge_request){"/submissions", .take = take_candidate},
                  on_candidates_listed);
}

/* The first request may still be on its way, but only one of the two can be stored. */
static void on_marker_sought_after(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_search *search = context;

    if (end_unless_absent(search, reply))
        return;
    search->ticket->state = TICKET_NEW;
    judge_call_end(&search->call.base, OUTCOME_DONE, NULL);
}

static void begin_finding(void *context)
{
    struct domjudge_search *search = context;
    json_object *notes = search->ticket->notes;

    json_member_int(notes, NOTE_STRANGER_AT, &search->stranger_at);
    if (json_member_string(notes, NOTE_MARKER))
        ask_marker(search, on_marker_sought_after);
    else if (json_member_int(notes, NOTE_AFTER, &search->after) &&
             json_member_int(notes, NOTE_AT, &search->at))
        ask_state(search, on_state_read_after);
    else
        judge_call_end(&search->call.base, OUTCOME_BUSY,
                       "the ticket does not say what to look for");
}

struct call *domjudge_find(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                           void *context)
{
    return search_start(judge, ticket, begin_finding, done, context);
}
