/* Sends a submission: with PUT under its marker if the account may choose ids, and otherwise with
 * POST. The file is named, and for the JVM changed, so that DOMjudge's scripts can start it.
 *
 * A refusal with status 4xx, or a request that never left, proves that nothing was stored. After
 * any other failure the ticket stays in doubt, and find.c looks for it. */

#include <ctype.h>
#include <sodium.h>
#include <string.h>

#include "adapters/domjudge/api.h"
#include "adapters/domjudge/documents.h"
#include "adapters/domjudge/domjudge.h"
#include "adapters/shared/zip_writer.h"
#include "protocol/base/file.h"
#include "protocol/base/http.h"
#include "protocol/base/text.h"
#include "protocol/problem/source.h"

/* DOMjudge's own limit is 256 KiB, unless it is changed. */
#define UPLOAD_SOURCE_BYTES (4 * MIB)

/* A submission as DOMjudge wants it. */
struct domjudge_upload {
    const char *problem, *language;
    char *file_name;
    char *entry_point; /* NULL if the language needs none */
    struct buffer source;
};

#define IDENTIFIER TEXT_ALPHANUMERIC "_"
#define CLASS_NAME_BYTES 100

/* The participant's if the language has it, since it can matter: .lhs is not .hs. */
static const char *choose_extension(json_object *language, const char *file_name)
{
    json_object *extensions = json_member(language, "extensions", json_type_array);
    const char *dot = strrchr(file_name, '.'), *chosen = NULL;

    for (size_t i = 0; extensions && i < json_object_array_length(extensions); i++) {
        const char *extension = json_object_get_string(json_object_array_get_idx(extensions, i));

        if (!chosen || (dot && text_equal(extension, dot + 1)))
            chosen = extension;
    }
    return chosen ? chosen : "txt";
}

static bool declares_class(const char *source, const char *name)
{
    size_t length = strlen(name);

    for (const char *at = source; (at = strstr(at, "class"));) {
        at += strlen("class");
        at += strspn(at, " \t\r\n");
        if (strncmp(at, name, length) == 0 && strspn(at, IDENTIFIER) == length)
            return true;
    }
    return false;
}

/* A public class compiles only in the file of its name. Pasted code comes under any name. */
static char *choose_java_class(const char *file_name, const struct buffer *source)
{
    char *stem = xstrndup(file_name, strcspn(file_name, "."));

    if (!text_is_made_of(stem, IDENTIFIER, CLASS_NAME_BYTES) ||
        !declares_class(buffer_text(source), stem))
        text_replace(&stem, "Main");
    return stem;
}

/* Makes a source start from the usual file's class, whatever its own class or package. One that
 * cannot be made to is left for DOMjudge to judge as it is. */
static bool settle_main(const char *language_id, struct buffer *source)
{
    struct buffer settled = {0};

    buffer_add(&settled, buffer_text(source), source->length);
    char *refusal = source_prepare(language_find_unofficial(language_id), &settled);
    bool is_settled = !refusal;

    buffer_clear(is_settled ? source : &settled);
    if (is_settled)
        *source = settled;
    free(refusal);
    return is_settled;
}

/* It may change the source to suit the name. */
static char *choose_file_name(const struct ticket *ticket, json_object *language,
                              struct buffer *source)
{
    const char *given = ticket->submission->file_name ? ticket->submission->file_name : "";
    const char *extension = choose_extension(language, given);

    if (ticket->language && ticket->language->file_name)
        return xstrdup(ticket->language->file_name);
    if (text_equal(extension, "java") && settle_main("java", source))
        return xstrdup("Main.java");
    if (text_equal(extension, "kt"))
        settle_main("kotlin", source);
    char *stem = text_equal(extension, "java") ? choose_java_class(given, source) : xstrdup("main");
    char *name = xasprintf("%s.%s", stem, extension);
    free(stem);
    return name;
}

/* The main class on the JVM, and the main file elsewhere. */
static char *choose_entry_point(const char *file_name)
{
    int stem_length = (int)strcspn(file_name, ".");
    const char *extension = file_name + stem_length;

    if (text_equal(extension, ".java"))
        return xstrndup(file_name, (size_t)stem_length);
    if (!text_equal(extension, ".kt"))
        return xstrdup(file_name);
    char *class = xasprintf("%.*sKt", stem_length, file_name);
    class[0] = (char)toupper((unsigned char)class[0]);
    return class;
}

static bool needs_entry_point(json_object *language)
{
    bool is_needed;

    return (json_member_bool(language, "entry_point_required", &is_needed) ||
            json_member_bool(language, "require_entry_point", &is_needed)) &&
           is_needed;
}

/* `language` is the judge's document. The upload borrows from it and from the ticket. */
static bool domjudge_upload_read(struct domjudge_upload *upload, const struct ticket *ticket,
                                 json_object *language, struct error *error)
{
    *upload = (struct domjudge_upload){
        .problem =
            ticket->problem ? ticket->problem : json_member_string(ticket->notes, NOTE_PROBLEM),
        .language = domjudge_member_id(language, "id")};
    if (!file_read(ticket->submission->source_path, UPLOAD_SOURCE_BYTES, &upload->source, error))
        return false;
    upload->file_name = choose_file_name(ticket, language, &upload->source);
    if (needs_entry_point(language))
        upload->entry_point = choose_entry_point(upload->file_name);
    return true;
}

static json_object *describe_files(const struct buffer *archive)
{
    size_t size = sodium_base64_ENCODED_LEN(archive->length, sodium_base64_VARIANT_ORIGINAL);
    char *data = xcalloc(size, 1);
    json_object *files = json_new_array(), *file = json_new_object();

    json_set_string(file, "data",
                    sodium_bin2base64(data, size, (const unsigned char *)archive->data,
                                      archive->length, sodium_base64_VARIANT_ORIGINAL));
    json_append(files, file);
    free(data);
    return files;
}

/* The JSON form, which alone can carry an id. It uses `folder`. NULL on failure. */
static json_object *domjudge_upload_to_json(const struct domjudge_upload *upload, const char *id,
                                            const char *folder, struct error *error)
{
    char *path = xasprintf("%s/source.zip", folder);
    struct zip_member source = {upload->file_name, .bytes = buffer_text(&upload->source),
                                .length = upload->source.length};
    struct buffer archive = {0};
    json_object *body = NULL;

    if (zip_writer_write(path, &source, 1, error) &&
        file_read(path, 2 * UPLOAD_SOURCE_BYTES, &archive, error)) {
        body = json_new_object();
        json_set_string(body, "id", id);
        json_set_string(body, "problem_id", upload->problem);
        json_set_string(body, "language_id", upload->language);
        json_set_string(body, "entry_point", upload->entry_point);
        json_set(body, "files", describe_files(&archive));
    }
    buffer_clear(&archive);
    free(path);
    return body;
}

static void domjudge_upload_clear(struct domjudge_upload *upload)
{
    free(upload->file_name);
    free(upload->entry_point);
    buffer_clear(&upload->source);
}

struct domjudge_sending {
    struct domjudge_call call;
    struct ticket *ticket;
};

/* For a submission that was surely not stored. A 400 has its cause only in words. */
static enum outcome refusal_outcome(const struct ticket *ticket, const struct domjudge_reply *reply)
{
    static const char *const about_the_job[] = {"not submittable", "not allowed for",
                                                "are larger than", "allowed extensions",
                                                "Illegal filename"};

    /* A package that has just been removed is uploaded again at the next try. */
    if (!ticket->problem && domjudge_says(reply, 400, "Problem '"))
        return OUTCOME_FAILED;
    for (size_t i = 0; i < COUNT_OF(about_the_job); i++)
        if (domjudge_says(reply, 400, about_the_job[i]))
            return OUTCOME_UNFIT;
    if (domjudge_says(reply, 400, "(temporarily) disabled"))
        return OUTCOME_BUSY;
    return reply->answer->status == 413 ? OUTCOME_UNFIT : reply->outcome;
}

static void on_submitted(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_sending *sending = context;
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
        outcome = refusal_outcome(ticket, reply);
    }
    judge_call_end(&sending->call.base, outcome, error.text);
}

static void post(struct domjudge_sending *sending, const struct domjudge_upload *upload)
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
                  on_submitted);
}

static bool put(struct domjudge_sending *sending, const struct domjudge_upload *upload,
                const char *marker, struct error *error)
{
    json_object *body = domjudge_upload_to_json(upload, marker, sending->ticket->folder, error);

    if (!body)
        return false;
    struct http_request http = {.method = "PUT", .once = true, .json = json_print(body)};
    domjudge_send(&sending->call, (struct domjudge_request){"/submissions/", marker, .http = http},
                  on_submitted);
    json_object_put(body);
    return true;
}

static enum outcome send_ticket(struct domjudge_sending *sending, struct error *error)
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

static void begin_sending(void *context)
{
    struct domjudge_sending *sending = context;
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
    struct domjudge_sending *sending =
        domjudge_call_new(sizeof *sending, judge, begin_sending, done, context);

    sending->ticket = ticket;
    return &sending->call.base.call;
}
