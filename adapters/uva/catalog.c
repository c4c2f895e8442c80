/* The archive's problems and their statements, for `export`. */
#include <string.h>

#include "adapters/uva/call.h"
#include "adapters/uva/listing.h"
#include "adapters/uva/order.h"
#include "protocol/base/http.h"

#define PROBLEMS_IN_A_VOLUME 100
#define PDF_SIGNATURE "%PDF-"

static void on_problems(struct uva_call *call, const struct http_answer *answer)
{
    struct error error;

    if (!uva_read_problems(&answer->body, call->catalog, &error)) {
        uva_fail(call, "%s", error.text);
        return;
    }
    uva_add_languages(&call->catalog->languages);
    uva_done(call);
}

static void ask_problems(struct uva_call *call)
{
    uva_ask(call, on_problems, "p");
}

struct call *uva_list_problems(struct judge *judge, struct catalog *catalog, outcome_fn *done,
                               void *context)
{
    struct uva_call *call = uva_call_new(judge, ask_problems, done, context);

    call->catalog = catalog;
    return &call->base.call;
}

static void on_statement(struct uva_call *call, const struct http_answer *answer)
{
    struct statement *statement = call->statement;
    const struct buffer *body = &answer->body;
    struct error error;

    /* There are thousands, so they are asked for no faster than submissions are sent. */
    judge_keep_quiet(call->base.judge, call->uva->options->submit_interval_ms);
    statement->format = STATEMENT_NONE;
    if (answer->status == 404) {
        uva_done(call);
    } else if (!http_answered(answer, 200)) {
        uva_refused(call, answer);
    } else if (strncmp(buffer_text(body), PDF_SIGNATURE, strlen(PDF_SIGNATURE)) != 0) {
        uva_fail(call, "the statement of problem %s is not a PDF", statement->problem);
    } else if (!file_write(statement->path, body->data, body->length, &error)) {
        uva_end(call, OUTCOME_FAILED, "%s", error.text);
    } else {
        statement->format = STATEMENT_PDF;
        uva_done(call);
    }
}

static void ask_statement(struct uva_call *call)
{
    long long number = strtoll(call->statement->problem, NULL, 10);
    char *url = xasprintf("%s/external/%lld/%lld.pdf", call->uva->options->url,
                          number / PROBLEMS_IN_A_VOLUME, number);

    uva_visit(call, (struct http_request){.url = url, .max_answer_bytes = STATEMENT_MAX_BYTES},
              on_statement);
    free(url);
}

struct call *uva_fetch_statement(struct judge *judge, struct statement *statement, outcome_fn *done,
                                 void *context)
{
    struct uva_call *call = uva_call_new(judge, ask_statement, done, context);

    call->statement = statement;
    return &call->base.call;
}
