/* The language's probe program goes first, since it is quick and nobody's work. If it compiles,
 * the compiler works. If it does not, that proves nothing, since a problem may dictate a function
 * or the name of a class. Then the latest source that has compiled for the problem decides. Only a
 * probe that the configuration names is known to be good by itself. */
#include "gateway/evaluate/compiler_check.h"

#include <string.h>
#include <strings.h>

#include "gateway/config/languages.h"
#include "gateway/pool/deadline.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"
#include "protocol/problem/outcome.h"

struct compiler_check {
    struct call call;
    struct backend *backend;
    const char *job_folder;
    int64_t timeout_ms;
    struct good_source sources[2]; /* the last is known to be good */
    size_t count;
    size_t sent;

    /* Of the source that is being tried. */
    struct submission submission;
    struct ticket ticket;
    struct marker id;
    char *folder;
    char *source_path;
    const char *source_name;
    struct call *step;
    struct deadline *deadline;
    struct error why; /* what the deadline will report */

    compiler_checked_fn *done;
    void *context;
};

static bool is_verdict(const struct result *result, enum test_reason reason)
{
    return result->verdict && strcasecmp(result->verdict, test_reason_verdict(reason)) == 0;
}

/* A verdict of the judge's own wording may have come before the compiler. */
static bool has_compiled(const struct result *result)
{
    for (enum test_reason reason = REASON_NONE; reason <= REASON_RUNTIME_ERROR; reason++)
        if (is_verdict(result, reason))
            return true;
    return result->score > 0;
}

/* Stands for all but the participant's part in whether a source compiles. */
static struct sha256 key_of(const struct ticket *ticket)
{
    const struct submission *submission = ticket->submission;
    json_object *facts = json_new_object();

    json_set_string(facts, "type", submission->problem_type);
    json_set_string(facts, "language", ticket_language(ticket));
    json_set_string(facts, "problem", ticket->problem);
    json_set_string(facts, "package", submission->package_folder);
    json_set(facts, "version", json_object_get(submission->problem_version_props));
    json_set(facts, "config", json_object_get(submission->config));

    const char *text = json_print(facts);
    struct sha256 key = sha256_of(text, strlen(text));

    json_object_put(facts);
    return key;
}

void compiler_check_read_source(const struct ticket *ticket, struct good_source *source)
{
    const struct submission *submission = ticket->submission;
    size_t props_bytes = submission->props ? strlen(json_print(submission->props)) : 0;
    struct error ignored;

    if (props_bytes < GOOD_SOURCE_BYTES &&
        file_read(submission->source_path, GOOD_SOURCE_BYTES - props_bytes, &source->text,
                  &ignored)) {
        source->file_name = xstrdup(submission->file_name);
        source->props = json_object_get(submission->props);
    }
}

void compiler_check_learn(struct backend *backend, const struct ticket *ticket,
                          struct good_source *source)
{
    if (source->text.length && has_compiled(&ticket->result)) {
        struct sha256 key = key_of(ticket);

        good_sources_put(backend_good_sources(backend), &key, source);
    }
}

static void forget_try(struct compiler_check *check)
{
    call_cancel(&check->step);
    if (check->folder)
        worker_remove_tree(backend_context(check->backend)->loop, check->folder);
    text_replace(&check->folder, NULL);
    text_replace(&check->source_path, NULL);
    free((char *)check->ticket.folder);
    check->ticket.folder = NULL;
    result_clear(&check->ticket.result);
}

static void compiler_check_free(struct call *call)
{
    struct compiler_check *check = (struct compiler_check *)call;

    forget_try(check);
    deadline_free(check->deadline);
    json_object_put(check->ticket.notes);
    for (size_t i = 0; i < check->count; i++)
        good_source_clear(&check->sources[i]);
    free(check);
}

static void end_check(struct compiler_check *check, enum compiler_finding finding, const char *why)
{
    compiler_checked_fn *done = check->done;
    void *context = check->context;
    struct error kept;

    error_set(&kept, "%s", why ? why : "");
    compiler_check_free(&check->call);
    done(context, finding, why ? kept.text : NULL);
}

static void try_next_source(struct compiler_check *check);

static void on_source_graded(void *context, enum outcome outcome, const char *why)
{
    struct compiler_check *check = context;
    const struct result *result = &check->ticket.result;
    struct error error;

    check->step = NULL;
    if (outcome == OUTCOME_BUSY) {
        end_check(check, COMPILER_BUSY, why);
    } else if (check->sent < check->count && !(outcome == OUTCOME_DONE && has_compiled(result))) {
        try_next_source(check);
    } else if (outcome != OUTCOME_DONE) {
        error_set(&error, "a compilation error could not be confirmed: %s", why);
        end_check(check, COMPILER_UNKNOWN, error.text);
    } else if (is_verdict(result, REASON_COMPILATION_ERROR)) {
        error_set(&error, "its compiler for %s refuses a source that is known to be good: %.500s",
                  ticket_language(&check->ticket), result->log ? result->log : "no message");
        end_check(check, COMPILER_BROKEN, error.text);
    } else {
        end_check(check, COMPILER_WORKS, NULL);
    }
}

static void on_source_overdue(void *context)
{
    struct compiler_check *check = context;

    /* With no call, this machine could not write the files. */
    enum outcome outcome = check->step ? OUTCOME_FAILED : OUTCOME_BUSY;

    call_cancel(&check->step);
    on_source_graded(check, outcome, check->why.text);
}

static bool lay_out_source(struct compiler_check *check, const struct buffer *text)
{
    check->folder = file_make_unique_folder(check->job_folder, "probe", &check->why);
    if (!check->folder)
        return false;
    check->source_path = xasprintf("%s/%s", check->folder, check->source_name);
    check->ticket.folder = file_make_unique_folder(check->folder, "call", &check->why);
    return check->ticket.folder &&
           file_write(check->source_path, text->data, text->length, &check->why);
}

static void try_next_source(struct compiler_check *check)
{
    const struct good_source *source = &check->sources[check->sent++];
    struct judge *judge = backend_judge(check->backend);

    forget_try(check);
    if (!lay_out_source(check, &source->text)) {
        deadline_set(check->deadline, 0);
        return;
    }
    check->id = probe_id_new();
    check->submission.source_path = check->source_path;
    check->submission.file_name = source->file_name;
    check->submission.props = source->props;
    check->ticket.state = TICKET_NEW;
    error_set(&check->why, "no answer within %s", clock_format_duration(check->timeout_ms).text);
    deadline_set(check->deadline, check->timeout_ms);
    check->step = judge->calls->submit(judge, &check->ticket, on_source_graded, check);
}

static void add_probe(struct compiler_check *check, const char *configured)
{
    const char *id = check->submission.language;
    const struct language *known = language_find_built_in(id);
    const char *text = configured || !known ? configured : probe_source_for(known->family);

    if (!text)
        return;
    struct good_source *source = &check->sources[check->count++];

    buffer_add_text(&source->text, text);
    source->file_name = xstrdup(known ? known->family->file_name : "probe");
    source->props = json_new_object();
    json_set_string(source->props, "language", id);
}

struct call *compiler_check_start(struct attempt *attempt, const struct ticket *ticket,
                                  const char *folder, compiler_checked_fn *done, void *context)
{
    if (!is_verdict(&ticket->result, REASON_COMPILATION_ERROR) || !ticket_language(ticket))
        return NULL;

    struct backend *backend = attempt->backend;
    struct sha256 key = key_of(ticket);
    const struct good_source *good = good_sources_find(backend_good_sources(backend), &key);
    const char *configured = ticket->language ? ticket->language->probe_source : NULL;

    if (!good && !configured)
        return NULL;

    struct compiler_check *check = xcalloc(1, sizeof *check);

    *check = (struct compiler_check){
        .call = {compiler_check_free},
        .backend = backend,
        .job_folder = folder,
        .timeout_ms = attempt->allowed_ms,
        .submission = *ticket->submission,
        .ticket = {.submission = &check->submission,
                   .language = ticket->language,
                   .problem = ticket->problem,
                   .read = ticket->read,
                   .refused = ticket->notes,
                   .notes = json_new_object()},
        .source_name = basename(ticket->submission->source_path),
        .deadline = deadline_new(backend_context(backend)->loop, on_source_overdue, check),
        .done = done,
        .context = context};
    check->submission.is_probe = true;
    check->submission.job_id = check->submission.submission_id = check->id.text;
    add_probe(check, configured);
    if (good)
        check->sources[check->count++] = good_source_copy(good);
    attempt_hold(attempt);
    try_next_source(check);
    return &check->call;
}
