/* Reads one list of judgements for all pending tickets, and then the runs of each that has ended.
 *
 * If the list fails, the tickets wait. If only a submission's runs cannot be read, it gets its
 * verdict without them, and so does a compilation error without its page. A package's result is
 * all on that page, so without it the backend is unfit for the job. A judgement that is no verdict
 * on the program fails that job alone. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "adapters/domjudge/api.h"
#include "adapters/domjudge/documents.h"
#include "adapters/domjudge/domjudge.h"
#include "adapters/domjudge/page.h"
#include "adapters/formats/hosting.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"

#define FULL_SCORE 100
#define TABLES_PER_POLL 50 /* no verdict is delivered before the poll ends */
#define TABLE_TRIES 3

/* A pending ticket, and what the list says of it. */
struct domjudge_pending {
    const char *id;
    struct ticket *ticket;
    char *judgement_id, *type; /* NULL until it has ended */
    int64_t time_ms;
};

struct domjudge_poll {
    struct domjudge_call call;
    struct domjudge_pending *entries; /* sorted by id */
    size_t count;
    bool *unfinished;
    int64_t began;

    size_t next; /* the entry that is being graded */
    size_t tables;
    struct scorecard_row *rows;
    size_t row_count;
    struct buffer page;
};

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct domjudge_pending *)a)->id,
                  ((const struct domjudge_pending *)b)->id);
}

static int compare_rows(const void *a, const void *b)
{
    int64_t first = ((const struct scorecard_row *)a)->number;
    int64_t second = ((const struct scorecard_row *)b)->number;

    return (first > second) - (first < second);
}

/* As of the probe. NULL for one that is newer. */
static json_object *problem_of(const struct domjudge_site *site, const struct ticket *ticket)
{
    return ticket->problem ? json_member(site->problems, ticket->problem, json_type_object) : NULL;
}

static int64_t time_limit_ms(const struct domjudge_site *site, const struct ticket *ticket)
{
    int64_t limit_ms = domjudge_member_ms(problem_of(site, ticket), "time_limit");
    int64_t factor = domjudge_member_ms(domjudge_ticket_language(site, ticket), "time_factor");

    if (limit_ms < 0 || limit_ms > DAY_MS)
        return 0;
    return factor > 0 && factor < DAY_MS ? limit_ms * factor / SECOND_MS : limit_ms;
}

/* False if the next entry is accepted on fewer runs than `problem`, which may be NULL, has tests.
 */
static bool check_run_count(const struct domjudge_poll *poll, json_object *problem,
                            struct error *error)
{
    int64_t tests;

    return !text_equal(poll->entries[poll->next].type, "AC") ||
           !json_member_int(problem, "test_data_count", &tests) ||
           (int64_t)poll->row_count >= tests ||
           error_set(error, "it is accepted after %zu of its %" PRId64 " tests", poll->row_count,
                     tests);
}

static void end_entry(struct domjudge_poll *poll, enum ticket_state state)
{
    struct ticket *ticket = poll->entries[poll->next++].ticket;

    json_object_object_del(ticket->notes, NOTE_TRIES);
    ticket->state = state;
    poll->row_count = 0;
    buffer_clear(&poll->page);
}

/* Grades the next entry, with the rows that have been read. They are held to `problem`. */
static void grade(struct domjudge_poll *poll, json_object *problem)
{
    const struct domjudge_pending *entry = &poll->entries[poll->next];
    struct ticket *ticket = entry->ticket;
    char *compiler_log = page_read_compiler_output(buffer_text(&poll->page));
    struct scorecard card = {.max_score = FULL_SCORE,
                             .compiler_log = compiler_log,
                             .time_ms = entry->time_ms,
                             .limits.time_ms = time_limit_ms(&poll->call.domjudge->site, ticket),
                             .rows = poll->rows,
                             .row_count = poll->row_count};
    struct error error;
    bool is_verdict = domjudge_read_verdict(entry->type, &card.reason, &error) &&
                      check_run_count(poll, problem, &error);

    card.score = card.reason == REASON_NONE ? FULL_SCORE : 0;
    if (poll->row_count)
        qsort(poll->rows, poll->row_count, sizeof *poll->rows, compare_rows);
    if (!is_verdict || !scorecard_conclude(&card, &ticket->result, &error))
        result_fail(&ticket->result, "DOMjudge has no verdict on submission %s: %s", entry->id,
                    error.text);
    free(compiler_log);
    end_entry(poll, TICKET_GRADED);
}

static void refuse_package(struct domjudge_poll *poll, const char *why)
{
    const struct domjudge_pending *entry = &poll->entries[poll->next];

    free(entry->ticket->refusal);
    entry->ticket->refusal =
        xasprintf("the runs of submission %s cannot be read: %s", entry->id, why);
    end_entry(poll, TICKET_NEW);
}

/* DOMjudge's own verdict counts only if the source did not compile. */
static void grade_package(struct domjudge_poll *poll)
{
    const struct domjudge_pending *entry = &poll->entries[poll->next];
    struct ticket *ticket = entry->ticket;
    const char *cursor = buffer_text(&poll->page);
    char *log = page_read_compiler_output(cursor);
    struct error error;
    bool ok = hosting_check(ticket, &error);

    if (ok && text_equal(entry->type, "CE"))
        standard_io_compile_error(ticket->read.package, ticket->read.language, log,
                                  &ticket->result);
    else if (ok)
        ok = hosting_conclude(ticket, log, page_read_run, (void *)&cursor, &error);
    free(log);
    if (ok)
        end_entry(poll, TICKET_GRADED);
    else
        refuse_package(poll, error.text);
}

static bool take_run(void *context, json_object *run, struct error *error)
{
    struct domjudge_poll *poll = context;

    if (poll->row_count == SCORECARD_MAX_ROWS)
        return error_set(error, "there are more than %d runs", SCORECARD_MAX_ROWS);
    if (!poll->rows)
        poll->rows = xcalloc(SCORECARD_MAX_ROWS, sizeof *poll->rows);
    return domjudge_read_run(run, poll->entries[poll->next].judgement_id,
                             &poll->rows[poll->row_count++], error);
}

static void grade_the_rest(struct domjudge_poll *poll);

static bool has_tries_left(struct ticket *ticket)
{
    int64_t tries = 0;

    json_member_int(ticket->notes, NOTE_TRIES, &tries);
    json_set_int(ticket->notes, NOTE_TRIES, tries + 1);
    return tries + 1 < TABLE_TRIES;
}

/* The list came just before each try, so what fails again and again is this table's own trouble. */
static bool should_try_again(struct ticket *ticket, const struct domjudge_reply *reply)
{
    const struct http_answer *answer = reply->answer;

    if (reply->outcome == OUTCOME_BUSY || answer->status == 401)
        return true;
    if (answer->status <= 500 && answer->fault != HTTP_FAULT_TRANSPORT)
        return false;
    return has_tries_left(ticket);
}

static void on_problem_fetched(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_poll *poll = context;

    if (should_try_again(poll->entries[poll->next].ticket, reply) &&
        domjudge_end_on_failure(&poll->call, reply))
        return;
    grade(poll, reply->document);
    grade_the_rest(poll);
}

/* A table that DOMjudge will not give must not hold up this verdict, or those behind it. */
static void on_runs_listed(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_poll *poll = context;
    struct ticket *ticket = poll->entries[poll->next].ticket;
    json_object *problem = problem_of(&poll->call.domjudge->site, ticket);
    struct error error;

    if (should_try_again(ticket, reply) && domjudge_end_on_failure(&poll->call, reply))
        return;
    if (reply->outcome != OUTCOME_DONE) {
        log_warning("job %s gets its verdict without single tests: %s", ticket->submission->job_id,
                    reply->error.text);
        poll->row_count = 0;
    } else if (ticket->problem && (!problem || !check_run_count(poll, problem, &error))) {
        /* The problem may have come, or lost tests, since the probe. */
        domjudge_send(&poll->call, (struct domjudge_request){"/problems/", .id = ticket->problem},
                      on_problem_fetched);
        return;
    }
    grade(poll, NULL);
    grade_the_rest(poll);
}

static void on_page_fetched(void *context, enum outcome outcome, const char *why)
{
    struct domjudge_poll *poll = context;
    const struct domjudge_pending *entry = &poll->entries[poll->next];
    bool is_hosted = hosting_applies(entry->ticket);

    poll->call.base.step = NULL;
    if (outcome == OUTCOME_BUSY ||
        (outcome != OUTCOME_DONE && is_hosted && has_tries_left(entry->ticket))) {
        judge_call_end(&poll->call.base, outcome, why);
        return;
    }
    if (outcome != OUTCOME_DONE && !is_hosted)
        log_warning("job %s gets its verdict without the compiler's output: %s",
                    entry->ticket->submission->job_id, why);
    if (!is_hosted)
        grade(poll, NULL);
    else if (outcome == OUTCOME_DONE)
        grade_package(poll);
    else
        refuse_package(poll, why);
    grade_the_rest(poll);
}

/* The page that has what the API does not give, or NULL if none is needed or to be had. */
static char *choose_page(const struct domjudge_site *site, const struct domjudge_pending *entry)
{
    bool is_hosted = hosting_applies(entry->ticket);
    enum test_reason reason;
    struct error error;
    int64_t number;

    if (!domjudge_read_verdict(entry->type, &reason, &error) ||
        (!is_hosted && reason != REASON_COMPILATION_ERROR))
        return NULL;
    if (!is_hosted && !site->is_jury)
        return json_member_int(entry->ticket->notes, NOTE_NUMBER, &number)
                   ? xasprintf("/team/submission/%" PRId64, number)
                   : NULL;
    char *id = http_escape(entry->judgement_id);
    char *path = xasprintf("/jury/submissions/by-judging-id/%s", id);

    free(id);
    return path;
}

static bool has_table(const struct domjudge_poll *poll, const char *type)
{
    enum test_reason reason;
    struct error error;

    return poll->call.domjudge->site.reads_all && domjudge_read_verdict(type, &reason, &error) &&
           reason != REASON_COMPILATION_ERROR;
}

/* False if the next entry's result needs no further request. */
static bool ask_for_details(struct domjudge_poll *poll)
{
    const struct domjudge_pending *entry = &poll->entries[poll->next];
    char *page = choose_page(&poll->call.domjudge->site, entry);

    if (page)
        poll->call.base.step =
            domjudge_visit(poll->call.base.judge, "GET", page, &poll->page, on_page_fetched, poll);
    else if (has_table(poll, entry->type))
        domjudge_send(
            &poll->call,
            (struct domjudge_request){"/runs?judging_id=", entry->judgement_id, .take = take_run},
            on_runs_listed);
    else
        return false;
    free(page);
    poll->tables++;
    return true;
}

static void grade_the_rest(struct domjudge_poll *poll)
{
    while (poll->next < poll->count && !*poll->unfinished) {
        if (!poll->entries[poll->next].type)
            poll->next++;
        else if (poll->tables == TABLES_PER_POLL)
            *poll->unfinished = true;
        else if (ask_for_details(poll))
            return;
        else
            grade(poll, NULL);
    }
    judge_call_end(&poll->call.base, OUTCOME_DONE, NULL);
}

static bool take_judgement(void *context, json_object *item, struct error *error)
{
    struct domjudge_poll *poll = context;
    struct domjudge_judgement judgement;

    if (!domjudge_read_judgement(item, &judgement, error))
        return false;
    struct domjudge_pending *entry =
        bsearch(&(struct domjudge_pending){.id = judgement.submission_id}, poll->entries,
                poll->count, sizeof *entry, compare_entries);
    if (entry && judgement.type && (judgement.has_ended || !has_table(poll, judgement.type))) {
        text_replace(&entry->judgement_id, judgement.id);
        text_replace(&entry->type, judgement.type);
        entry->time_ms = judgement.time_ms;
    }
    return true;
}

static void on_judgements_listed(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_poll *poll = context;
    struct domjudge *domjudge = poll->call.domjudge;

    if (domjudge_end_on_failure(&poll->call, reply))
        return;
    /* A large contest takes DOMjudge seconds to list, and it has other work. */
    domjudge->judge.poll_interval_ms =
        MAX(domjudge->options->poll_interval_ms, clock_steady_ms() - poll->began);
    grade_the_rest(poll);
}

static void list_judgements(void *context)
{
    struct domjudge_poll *poll = context;
    struct domjudge_request request = {"/judgements", .take = take_judgement};

    /* The only filter is for one submission, by its number. After 9 it means something else. */
    if (poll->count == 1 && poll->call.domjudge->site.major <= 9) {
        request.id = domjudge_member_id(poll->entries[0].ticket->notes, NOTE_NUMBER);
        if (request.id)
            request.path = "/judgements?submission_id=";
    }
    poll->began = clock_steady_ms();
    domjudge_send(&poll->call, request, on_judgements_listed);
}

static void poll_clear(void *context)
{
    struct domjudge_poll *poll = context;

    for (size_t i = 0; i < poll->count; i++) {
        free(poll->entries[i].judgement_id);
        free(poll->entries[i].type);
    }
    free(poll->entries);
    free(poll->rows);
    buffer_clear(&poll->page);
}

struct call *domjudge_poll(struct judge *judge, struct ticket *const *tickets, size_t count,
                           bool *unfinished, outcome_fn *done, void *context)
{
    struct domjudge_poll *poll =
        domjudge_call_new(sizeof *poll, judge, list_judgements, done, context);

    poll->call.clear = poll_clear;
    poll->unfinished = unfinished;
    *unfinished = false;
    poll->count = count;
    poll->entries = xcalloc(count, sizeof *poll->entries);
    for (size_t i = 0; i < count; i++) {
        const char *id = json_member_string(tickets[i]->notes, NOTE_ID);

        poll->entries[i] = (struct domjudge_pending){.id = id ? id : "", .ticket = tickets[i]};
    }
    qsort(poll->entries, count, sizeof *poll->entries, compare_entries);
    return &poll->call.base.call;
}
