#include "adapters/judge0/api.h"

#include <string.h>

#include "protocol/base/http.h"
#include "protocol/base/json.h"
#include "protocol/base/text.h"

#define TIMEOUT_MS (2 * MINUTE_MS)
#define STALL_MS (30 * SECOND_MS)

static char *header(const char *name, const char *value)
{
    return value ? xasprintf("%s: %s", name, value) : NULL;
}

struct call *judge0_send(const struct judge0 *judge0, const char *path, struct http_request request,
                         http_done_fn *done, void *context)
{
    const struct judge0_options *options = judge0->options;
    bool deleting = text_equal(request.method, "DELETE");
    char *url = xasprintf("%s%s", options->url, path);
    char *token = header(options->auth_token_header, options->auth_token);
    char *user = header(options->auth_user_header, deleting ? options->auth_user : NULL);

    request.url = url;
    request.route = (struct http_route){options->ca_file, options->proxy};
    request.headers[0] = token;
    request.headers[1] = user;
    request.timeout_ms = TIMEOUT_MS;
    request.stall_ms = STALL_MS;
    if (!request.method)
        request.method = "GET";
    if (!request.max_answer_bytes)
        request.max_answer_bytes = JUDGE0_SMALL_ANSWER_BYTES;
    struct call *call = http_send(judge0->setup->loop, &request, done, context);
    free(user);
    free(token);
    free(url);
    return call;
}

static const char *remedy(long status)
{
    switch (status) {
    case 401:
        return "; check `auth_token`";
    case 403:
        return "; check `auth_user`, and the addresses that Judge0 allows";
    case 404:
        return "; check `url`";
    case 413:
        return "; a proxy in front of Judge0 takes no request of this size";
    default:
        return "";
    }
}

enum outcome judge0_refusal(struct chain *chain, const struct http_answer *answer,
                            struct error *error)
{
    const struct judge0_options *options = ((struct judge0 *)chain->judge)->options;
    long status = answer->fault ? 0 : answer->status;

    http_describe(answer, HTTP_SECRETS(options->auth_token, options->auth_user), error);
    error_set(error, "%s%s", error->text, remedy(status));

    /* A proxy's 503 is a page, and says that Judge0 is gone. */
    if (chain_heed_refusal(chain, answer) == OUTCOME_BUSY ||
        (status == 503 && http_mentions(answer, "\"error\"")))
        return OUTCOME_BUSY;
    if (status == 413 || (status == 422 && http_mentions(answer, "\"source_code\"")))
        return OUTCOME_UNFIT;
    return OUTCOME_FAILED;
}

enum outcome judge0_read(struct chain *chain, const struct http_answer *answer,
                         json_object **document, struct error *error)
{
    *document = NULL;
    if (answer->fault || answer->status / 100 != 2)
        return judge0_refusal(chain, answer, error);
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
