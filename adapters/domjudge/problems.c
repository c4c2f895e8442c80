/* The contest's problems and their statements, for `export` and `doctor`. */
#include <string.h>
#include <sys/param.h>

#include "adapters/domjudge/api.h"
#include "adapters/domjudge/languages.h"

struct listing {
    struct domjudge_call call;
    struct catalog *catalog;
};

static void list(void *context)
{
    struct listing *listing = context;
    const struct domjudge_site *site = &listing->call.domjudge->site;

    json_object_object_foreach (site->problems, id, problem) {
        *catalog_add(listing->catalog) =
            (struct catalog_entry){.id = xstrdup(id),
                                   .name = xstrdup(json_member_string(problem, "name")),
                                   .time_ms = MAX(domjudge_member_ms(problem, "time_limit"), 0)};
    }
    domjudge_list_languages(site, &listing->catalog->languages);
    judge_call_end(&listing->call.base, OUTCOME_DONE, NULL);
}

struct call *domjudge_list_problems(struct judge *judge, struct catalog *catalog, outcome_fn *done,
                                    void *context)
{
    struct listing *listing = domjudge_call_new(sizeof *listing, judge, list, done, context);

    listing->catalog = catalog;
    return &listing->call.base.call;
}

struct download {
    struct domjudge_call call;
    struct statement *statement;
};

static bool save_pdf(const struct buffer *body, struct statement *statement, struct error *error)
{
    if (!memmem(buffer_text(body), MIN(body->length, KIB), "%PDF-", strlen("%PDF-")))
        return error_set(error, "the statement of %s is no PDF", statement->problem);
    statement->format = STATEMENT_PDF;
    return file_write(statement->path, body->data, body->length, error);
}

/* The API serves only PDFs, and those only from 8.2. */
static void on_statement(void *context, const struct domjudge_reply *reply)
{
    struct download *download = context;
    struct error error;

    download->statement->format = STATEMENT_NONE;
    if (reply->answer->status == 404) {
        judge_call_end(&download->call.base, OUTCOME_DONE, NULL);
    } else if (!domjudge_end_on_failure(&download->call, reply)) {
        bool is_saved = save_pdf(&reply->answer->body, download->statement, &error);

        judge_call_end(&download->call.base, is_saved ? OUTCOME_DONE : OUTCOME_FAILED, error.text);
    }
}

static void fetch(void *context)
{
    struct download *download = context;
    struct domjudge_request request = {"/problems/", download->statement->problem, "/statement",
                                       .http.max_answer_bytes = STATEMENT_MAX_BYTES};

    domjudge_send(&download->call, request, on_statement);
}

struct call *domjudge_fetch_statement(struct judge *judge, struct statement *statement,
                                      outcome_fn *done, void *context)
{
    struct download *download = domjudge_call_new(sizeof *download, judge, fetch, done, context);

    download->statement = statement;
    return &download->call.base.call;
}
