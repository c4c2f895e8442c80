/* Sends a submission, and says what the answer proves. */
#include "adapters/domjudge/api.h"
#include "adapters/domjudge/languages.h"
#include "adapters/domjudge/memo.h"
#include "adapters/domjudge/upload.h"
#include "protocol/base/http.h"

struct sending {
    struct domjudge_call call;
    struct ticket *ticket;
};

/* For a submission that was surely not stored. A 400 has its cause only in words. */
static enum outcome refusal_outcome(const struct domjudge_reply *reply)
{
    static const char *const about_the_job[] = {"not submittable", "not allowed for",
                                                "are larger than", "allowed extensions",
                                                "Illegal filename"};

    for (size_t i = 0; i < COUNT_OF(about_the_job); i++)
        if (domjudge_says(reply, 400, about_the_job[i]))
            return OUTCOME_UNFIT;
    if (domjudge_says(reply, 400, "(temporarily) disabled"))
        return OUTCOME_BUSY;
    return reply->answer->status == 413 ? OUTCOME_UNFIT : reply->outcome;
}

static void on_reply(void *context, const struct domjudge_reply *reply)
{
    struct sending *sending = context;
    struct ticket *ticket = sending->ticket;
    const char *marker = json_member_string(ticket->notes, NOTE_MARKER);
    enum outcome outcome = reply->outcome;
    struct error error = reply->error;
    struct domjudge_submission stored;

    if (outcome == OUTCOME_DONE) {
        if (domjudge_read_submission(reply->document, &stored, &error))
            domjudge_note_stored(ticket, stored.id, stored.number);
        else
            outcome = OUTCOME_FAILED;
    } else if (marker && domjudge_says(reply, 400, "already exists")) {
        domjudge_note_stored(ticket, marker, 0);
        outcome = OUTCOME_DONE;
    } else if (reply->answer->unsent || reply->answer->status / 100 == 4) {
        ticket->state = TICKET_NEW;
        outcome = refusal_outcome(reply);
    }
    judge_call_end(&sending->call.base, outcome, error.text);
}

static void post(struct sending *sending, const struct domjudge_upload *upload)
{
    const struct http_part parts[] = {http_field_part("problem", upload->problem),
                                      http_field_part("language", upload->language),
                                      {.name = "code[]",
                                       .file_name = upload->file_name,
                                       .bytes = buffer_text(&upload->source),
                                       .length = upload->source.length},
                                      http_field_part("entry_point", upload->entry_point)};
    struct http_request http = {.method = "POST",
                                .once = true,
                                .parts = parts,
                                .part_count = COUNT_OF(parts) - !upload->entry_point};

    domjudge_send(&sending->call, (struct domjudge_request){"/submissions", .http = http},
                  on_reply);
}

static bool put(struct sending *sending, const struct domjudge_upload *upload, const char *marker,
                struct error *error)
{
    json_object *body = domjudge_upload_to_json(upload, marker, sending->ticket->folder, error);

    if (!body)
        return false;
    struct http_request http = {.method = "PUT", .once = true, .json = json_print(body)};
    domjudge_send(&sending->call, (struct domjudge_request){"/submissions/", marker, .http = http},
                  on_reply);
    json_object_put(body);
    return true;
}

static enum outcome send_ticket(struct sending *sending, struct error *error)
{
    const struct ticket *ticket = sending->ticket;
    const char *marker = json_member_string(ticket->notes, NOTE_MARKER);
    json_object *language = domjudge_ticket_language(&sending->call.domjudge->site, ticket);
    struct domjudge_upload upload;

    if (!language) {
        error_set(error, "the contest has just lost the language");
        return OUTCOME_UNFIT;
    }
    if (file_size(ticket->submission->source_path) > UPLOAD_SOURCE_BYTES) {
        error_set(error, "the source is over %d MiB", (int)(UPLOAD_SOURCE_BYTES / MIB));
        return OUTCOME_UNFIT;
    }
    bool is_sent = domjudge_upload_read(&upload, ticket, language, error);
    if (is_sent && marker)
        is_sent = put(sending, &upload, marker, error);
    else if (is_sent)
        post(sending, &upload);
    domjudge_upload_clear(&upload);
    return is_sent ? OUTCOME_DONE : OUTCOME_FAILED;
}

static void begin(void *context)
{
    struct sending *sending = context;
    struct error error;
    enum outcome outcome = send_ticket(sending, &error);

    if (outcome != OUTCOME_DONE) {
        sending->ticket->state = TICKET_NEW;
        judge_call_end(&sending->call.base, outcome, error.text);
    }
}

struct call *domjudge_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                             void *context)
{
    struct sending *sending = domjudge_call_new(sizeof *sending, judge, begin, done, context);

    sending->ticket = ticket;
    return &sending->call.base.call;
}
