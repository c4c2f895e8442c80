/* All that a grader answers, from its probe to a ticket's verdict, and then for `export`. */
#include "tests/fuzz/support/backend.h"
#include "tests/fuzz/support/invariants.h"

#define MAX_STEPS 6
#define MAX_NOTES_BYTES (2 * KIB)

static bool send_ticket(struct judge *backend, struct ticket *ticket)
{
    const struct judge_calls *calls = backend->calls;

    if (calls->prepare &&
        backend_await(calls->prepare(backend, ticket, backend_ended, NULL)) != OUTCOME_DONE)
        return false;
    if (ticket->state != TICKET_NEW)
        return true;
    ticket->state = TICKET_IN_DOUBT;
    enum outcome outcome = backend_await(calls->submit(backend, ticket, backend_ended, NULL));
    assert((outcome == OUTCOME_DONE) ==
           (ticket->state == TICKET_PENDING || ticket->state == TICKET_GRADED));
    return outcome == OUTCOME_DONE || (outcome == OUTCOME_FAILED && calls->find);
}

/* False if the ticket gets no further. */
static bool step(struct judge *backend, struct ticket *ticket)
{
    const struct judge_calls *calls = backend->calls;
    bool unfinished = false;

    if (ticket->state == TICKET_NEW)
        return send_ticket(backend, ticket);
    if (ticket->state == TICKET_IN_DOUBT)
        return backend_await(calls->find(backend, ticket, backend_ended, NULL)) == OUTCOME_DONE;

    enum outcome outcome =
        backend_await(calls->poll(backend, &ticket, 1, &unfinished, backend_ended, NULL));
    assert(ticket->state == TICKET_PENDING ||
           ticket->state == TICKET_GRADED); /* never sent again */
    return outcome == OUTCOME_DONE;
}

/* As after a restart, the next step has only what Redis kept. */
static void store_notes(struct ticket *ticket)
{
    json_object *stored = json_parse_stored(json_print(ticket->notes), json_type_object);

    assert(stored);
    check_text(json_print(ticket->notes), MAX_NOTES_BYTES);
    json_object_put(ticket->notes);
    ticket->notes = stored;
}

static bool grade(const struct bench *bench)
{
    struct submission submission = {.job_id = "job",
                                    .submission_id = "submission",
                                    .problem_type = bench->config->problem_types.items[0],
                                    .language = "python3",
                                    .source_path = bench->source_path,
                                    .file_name = "a.py",
                                    .problem_version_props = json_parse_stored(
                                        "{\"uva\":{\"problemNumber\":100}}", json_type_object)};
    struct ticket ticket = {.submission = &submission,
                            .problem = "sum",
                            .folder = bench->folder,
                            .notes = json_new_object()};

    for (int i = 0; i < MAX_STEPS && ticket.state != TICKET_GRADED && step(bench->backend, &ticket);
         i++)
        store_notes(&ticket);

    bool has_verdict = ticket.result.verdict;
    if (ticket.state == TICKET_GRADED)
        check_result(&ticket.result);
    else
        assert(!has_verdict);
    result_clear(&ticket.result);
    json_object_put(ticket.notes);
    json_object_put(submission.problem_version_props);
    return has_verdict;
}

static void export_problems(const struct bench *bench)
{
    const struct judge_calls *calls = bench->backend->calls;
    char *path = xasprintf("%s/statement", bench->folder);
    struct catalog catalog = {0};

    backend_await(calls->list_problems(bench->backend, &catalog, backend_ended, NULL));
    for (size_t i = 0; i < catalog.count; i++) {
        const struct catalog_entry *entry = &catalog.entries[i];
        struct statement statement = {.problem = entry->id, .path = path};

        assert(entry->id && entry->time_ms >= 0 && entry->memory_bytes >= 0);
        check_text(entry->name, KIB);
        backend_await(calls->fetch_statement(bench->backend, &statement, backend_ended, NULL));
    }
    catalog_clear(&catalog);
    free(path);
}

static bool grade_and_export(const struct bench *bench)
{
    bool has_verdict = grade(bench);

    if (bench->backend->calls->list_problems)
        export_problems(bench);
    return has_verdict;
}

bool fuzz_one(struct input input)
{
    return backend_fuzz(input, ADAPTER_GRADER, grade_and_export);
}
