/* Sends a run, which carries its job's marker as `ext_user`, and says what the answer proves. */
#include <inttypes.h>
#include <string.h>

#include "adapters/ejudge/languages.h"
#include "adapters/ejudge/runs.h"
#include "protocol/base/http.h"
#include "protocol/base/text.h"

/* ejudge answers a request of over 10 MiB with a page that says nothing of the cause. */
#define SOURCE_BYTES (10 * MIB - 4 * KIB)

struct sending {
    struct judge_call base;
    struct ticket *ticket;
};

/* False unless the refusal is of this submission, and would be the same every time. */
static bool explain_unfit(const struct sending *sending, const struct http_answer *answer,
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
    struct sending *sending = context;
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
    json_object_put(reply.document);
    judge_call_end(&sending->base, reply.outcome, reply.error.text);
}

struct call *ejudge_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                           void *context)
{
    struct sending *sending = ejudge_chain_new(sizeof *sending, judge, done, context);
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
