#include "adapters/ejudge/api.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "protocol/base/http.h"
#include "protocol/base/text.h"

#define TIMEOUT_MS (5 * MINUTE_MS)
#define STALL_MS MINUTE_MS
#define ANSWER_BYTES (8 * MIB)
#define QUIET_AFTER_DENIAL_MS MINUTE_MS

/* The page that shows a token leaves out the prefix that the API wants. */
#define TOKEN_PREFIX "AQAA"
#define TOKEN_LENGTH 43

void *ejudge_call_new(size_t size, struct judge *judge, outcome_fn *done, void *context)
{
    return judge_call_new(size, judge, ((struct ejudge *)judge)->setup->loop, done, context);
}

static const char *bare_token(const char *token)
{
    size_t prefix = strlen(TOKEN_PREFIX);
    bool prefixed = strlen(token) != TOKEN_LENGTH && strncmp(token, TOKEN_PREFIX, prefix) == 0;

    return prefixed ? token + prefix : token;
}

/* People copy the address of the API, or of a page, as readily as that of the site. */
static int site_length(const char *url)
{
    const char *rest = strstr(url, "/ej/api/v1");

    if (!rest)
        rest = strstr(url, "/cgi-bin/");
    return (int)(rest ? (size_t)(rest - url) : strlen(url));
}

void ejudge_open_endpoint(struct ejudge *ejudge)
{
    const struct ejudge_options *options = ejudge->options;
    const char *token = bare_token(options->token);

    ejudge->endpoint = (struct endpoint){
        .judge = &ejudge->judge,
        .loop = ejudge->setup->loop,
        .url = xasprintf("%.*s/ej/api/v1/", site_length(options->url), options->url),
        .route = {options->ca_file, options->proxy},
        .credentials = xasprintf("Authorization: Bearer " TOKEN_PREFIX "%s", token),
        .timeout_ms = TIMEOUT_MS,
        .stall_ms = STALL_MS,
        .max_answer_bytes = ANSWER_BYTES,
        .secrets = HTTP_SECRETS(token)};
}

void ejudge_send(struct judge_call *call, const char *action, struct http_request request,
                 http_done_fn *done)
{
    const struct ejudge *ejudge = ejudge_of(call);
    char *path = xasprintf("%s%ccontest_id=%" PRId64, action, strchr(action, '?') ? '&' : '?',
                           ejudge->options->contest);

    request.wants_json = true;
    judge_call_send(call, &ejudge->endpoint, path, request, done);
    free(path);
}

static const char *remedy(const char *symbol)
{
    static const struct {
        const char *symbol, *remedy;
    } remedies[] = {
        {"ERR_PERMISSION_DENIED",
         "; check that `token` is a key with the role judge for this contest, and that its account "
         "has JUDGE_LOGIN, SUBMIT_RUN and VIEW_REPORT there"},
        {"ERR_INV_CONTEST_ID", "; there is no such `contest`"},
        {"ERR_INV_FILTER_EXPR", "; ejudge 3.11 or later is needed"},
    };

    for (size_t i = 0; i < COUNT_OF(remedies); i++)
        if (text_equal(symbol, remedies[i].symbol))
            return remedies[i].remedy;
    return "";
}

struct ejudge_reply ejudge_reply_read(json_object *document)
{
    struct ejudge_reply reply = {.outcome = OUTCOME_FAILED};
    const char *symbol =
        json_member_string(json_member(document, "error", json_type_object), "symbol");
    bool ok = false;

    if (json_member_bool(document, "ok", &ok) && ok)
        return (struct ejudge_reply){.outcome = OUTCOME_DONE, .document = document};
    if (symbol && text_is_made_of(symbol, TEXT_ALPHANUMERIC "_", sizeof reply.symbol - 1)) {
        snprintf(reply.symbol, sizeof reply.symbol, "%s", symbol);
        error_set(&reply.error, "ejudge answered %s%s", symbol, remedy(symbol));
    } else {
        error_set(&reply.error, "the answer is not ejudge's");
    }
    return reply;
}

struct ejudge_reply ejudge_receive(struct judge_call *call, const struct http_answer *answer)
{
    struct ejudge_reply reply = ejudge_reply_read(answer->document);
    struct error refusal;

    if (reply.outcome == OUTCOME_DONE)
        return reply;
    reply.outcome = endpoint_refusal(&ejudge_of(call)->endpoint, answer, &refusal);
    if (text_equal(reply.symbol, "ERR_PERMISSION_DENIED"))
        judge_keep_quiet(call->judge, QUIET_AFTER_DENIAL_MS);
    if (*reply.symbol)
        return reply;

    bool is_misrouted = !answer->fault && answer->status < 500 && answer->status != 429;
    error_set(&reply.error, "%s%s", refusal.text,
              is_misrouted ? "; check `url`, and that the web server routes /ej/ and passes on the "
                             "Authorization header"
                           : "");
    return reply;
}

struct ejudge_reply ejudge_receive_optional(struct judge_call *call,
                                            const struct http_answer *answer)
{
    struct ejudge_reply reply = ejudge_receive(call, answer);

    /* An unknown action gets the contest's main page. */
    if (http_answered(answer, 200))
        reply.outcome = OUTCOME_DONE;
    return reply;
}
