#include "adapters/judge0/api.h"

#include <string.h>

#include "protocol/base/http.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

#define TIMEOUT_MS (2 * MINUTE_MS)
#define STALL_MS (30 * SECOND_MS)

void judge0_open_endpoint(struct judge0 *judge0)
{
    static const struct endpoint_remedy remedies[] = {
        {401, "check `auth_token`"},
        {403, "check `auth_user`, and the addresses that Judge0 allows"},
        {404, "check `url`"},
        {413, "a proxy in front of Judge0 takes no request of this size"},
        {0},
    };
    const struct judge0_options *options = judge0->options;

    judge0->endpoint = (struct endpoint){
        .judge = &judge0->judge,
        .loop = judge0->setup->loop,
        .url = xstrdup(options->url),
        .route = {options->ca_file, options->proxy},
        .credentials = options->auth_token
                           ? xasprintf("%s: %s", options->auth_token_header, options->auth_token)
                           : NULL,
        .timeout_ms = TIMEOUT_MS,
        .stall_ms = STALL_MS,
        .max_answer_bytes = JUDGE0_SMALL_ANSWER_BYTES,
        .secrets = {{options->auth_token, options->auth_user}},
        .remedies = remedies,
    };
}

struct call *judge0_delete(const struct judge0 *judge0, const char *path, http_done_fn *done,
                           void *context)
{
    const struct judge0_options *options = judge0->options;
    char *user = options->auth_user
                     ? xasprintf("%s: %s", options->auth_user_header, options->auth_user)
                     : NULL;
    struct call *call =
        endpoint_send(&judge0->endpoint, path,
                      (struct http_request){.method = "DELETE", .headers = {user}}, done, context);

    free(user);
    return call;
}

enum outcome judge0_refusal(const struct judge0 *judge0, const struct http_answer *answer,
                            struct error *error)
{
    enum outcome outcome = endpoint_refusal(&judge0->endpoint, answer, error);

    /* A proxy's 503 is a page, and says that Judge0 is gone. */
    if (http_answered(answer, 503) && http_mentions(answer, "\"error\""))
        return OUTCOME_BUSY;
    if (http_answered(answer, 413) ||
        (http_answered(answer, 422) && http_mentions(answer, "\"source_code\"")))
        return OUTCOME_UNFIT;
    return outcome;
}

enum outcome judge0_read(const struct judge0 *judge0, const struct http_answer *answer,
                         json_object **document, struct error *error)
{
    *document = NULL;
    if (answer->fault || answer->status / 100 != 2)
        return judge0_refusal(judge0, answer, error);
    *document = json_parse(buffer_text(&answer->body), answer->body.length, error);
    if (*document)
        return OUTCOME_DONE;
    error_prefix(error, "the answer is not Judge0's");
    return OUTCOME_FAILED;
}

bool judge0_member_ms(json_object *object, const char *name, int64_t *ms)
{
    const char *text = json_member_string(object, name);
    char *end = NULL;
    double seconds = text ? strtod(text, &end) : 0;

    if (text ? end == text || *end : !json_member_number(object, name, &seconds))
        return false;
    if (!(seconds >= 0 && seconds <= INT32_MAX))
        return false;
    /* By way of microseconds, since 0.007 × 1000 is a little over 7. */
    *ms = ((int64_t)(seconds * 1e6) + 999) / 1000;
    return true;
}
