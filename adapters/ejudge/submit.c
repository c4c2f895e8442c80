/* Sends a run, which carries its job's marker as `ext_user`, and looks for a run by that marker.
 * ejudge stores a second run with the same marker as gladly as the first, so every submit follows
 * such a search.
 *
 * A refusal of the problem, the language or the source makes the backend unfit for the job. After a
 * failure that does not prove the run absent, the ticket stays in doubt and is searched for. */
#include <inttypes.h>
#include <string.h>

#include "adapters/ejudge/languages.h"
#include "adapters/ejudge/runs.h"
#include "protocol/base/http.h"
#include "protocol/base/text.h"

struct ejudge_search {
    struct judge_call base;
    struct ticket *ticket;
};

/* A request that the gateway has lost sight of can still be on its way through the web server. So
 * a run is surely absent only if it is missed twice, `settle` apart. The notes may move to another
 * machine, so this goes by ejudge's clock, whose whole seconds cost one more. */
static void note_miss(struct ticket *ticket, int64_t now, int64_t settle_ms)
{
    int64_t first;

    if (!json_member_int(ticket->notes, "missedAt", &first) || first < 0 || first > now) {
        json_set_int(ticket->notes, "missedAt", now);
    } else if (now - first > (settle_ms + SECOND_MS - 1) / SECOND_MS) {
        json_object_object_del(ticket->notes, "missedAt");
        ticket->state = TICKET_NEW;
    }
}

static void on_marker_sought(void *context, const struct http_answer *answer)
{
    struct ejudge_search *search = context;
    struct ticket *ticket = search->ticket;
    struct run_list list;
    struct error error;
    enum outcome outcome = runs_receive(&search->base, answer, &list, &error);

    if (outcome == OUTCOME_DONE) {
        const struct ejudge_run *run = runs_find(&list, ticket);

        if (run) {
            json_object_object_del(ticket->notes, "missedAt");
            runs_remember(ticket, run->id);
        } else if (list.count > 0) {
            error_set(&error, "asked for one marker, ejudge listed runs that lack it");
            outcome = OUTCOME_FAILED;
        } else if (ticket->state == TICKET_IN_DOUBT) {
            note_miss(ticket, list.judge_seconds, ejudge_of(&search->base)->options->settle_ms);
        }
    }
    judge_call_end(&search->base, outcome, error.text);
}

struct call *ejudge_find(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                         void *context)
{
    struct ejudge_search *search = ejudge_call_new(sizeof *search, judge, done, context);

    search->ticket = ticket;
    runs_request(&search->base, runs_filter_marked(ticket_marker(ticket)), on_marker_sought);
    return &search->base.call;
}

/* ejudge answers a request of over 10 MiB with a page that says nothing of the cause. */
#define SOURCE_BYTES (10 * MIB - 4 * KIB)

struct ejudge_sending {
    struct judge_call base;
    struct ticket *ticket;
};

/* False unless the refusal is of this submission, and would be the same every time. */
static bool explain_unfit(const struct ejudge_sending *sending, const struct http_answer *answer,
                          struct ejudge_reply *reply)
{
    const struct ticket *ticket = sending->ticket;
    const char *symbol = reply->symbol, *compiler = ejudge_compiler(ticket);
    struct error *error = &reply->error;

    if (text_equal(symbol, "ERR_INV_PROB_ID"))
        error_prefix(error, "contest %" PRId64 " has no problem with the short name \"%s\"",
                     ejudge_of(&sending->base)->options->contest, ticket->problem);
    else if (text_equal(symbol, "ERR_INV_VARIANT"))
        error_prefix(error, "the problem \"%s\" has variants", ticket->problem);
    else if (strstr(symbol, "_LANG_"))
        error_prefix(error, "the problem \"%s\" does not take the language \"%s\"", ticket->problem,
                     compiler ? compiler : "");
    else if (text_equal(symbol, "ERR_INV_PARAM") || strstr(symbol, "_CONTENT_TYPE_"))
        error_prefix(error, "the source is not text that the problem takes");
    else if (answer->status == 413 ||
             (answer->is_html && file_size(ticket->submission->source_path) > SOURCE_BYTES))
        error_set(error, "the source is too large for ejudge or its web server");
    else
        return false;
    return true;
}

static void on_submitted(void *context, const struct http_answer *answer)
{
    struct ejudge_sending *sending = context;
    struct ejudge_reply reply = ejudge_receive(&sending->base, answer);
    int64_t id;

    if (reply.outcome == OUTCOME_DONE) {
        if (json_member_int(json_member(reply.document, "result", json_type_object), "run_id",
                            &id)) {
            runs_remember(sending->ticket, id);
        } else {
            error_set(&reply.error, "the answer to a submission names no run");
            reply.outcome = OUTCOME_FAILED;
        }
    } else if (explain_unfit(sending, answer, &reply)) {
        reply.outcome = OUTCOME_UNFIT;
    } else if (answer->unsent || text_equal(reply.symbol, "ERR_PERMISSION_DENIED")) {
        sending->ticket->state = TICKET_NEW;
    }
    judge_call_end(&sending->base, reply.outcome, reply.error.text);
}

struct call *ejudge_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                           void *context)
{
    struct ejudge_sending *sending = ejudge_call_new(sizeof *sending, judge, done, context);
    struct marker marker = ticket_marker(ticket);
    const char *compiler = ejudge_compiler(ticket);
    const struct http_part parts[] = {
        http_field_part("problem_name", ticket->problem),
        http_field_part("lang_id", compiler), /* takes a short name too */
        http_field_part("ext_user_kind", "uuid"),
        {.name = "file", .file_name = "source", .path = ticket->submission->source_path},
        /* Last, so that a request that is cut short can never become this job's run. */
        http_field_part("ext_user", marker.text),
    };

    sending->ticket = ticket;
    ejudge_send(&sending->base, "judge/submit-run",
                (struct http_request){.parts = parts, .part_count = COUNT_OF(parts), .once = true},
                on_submitted);
    return &sending->base.call;
}
