#include "adapters/go_judge/api.h"

#include <string.h>

#include "protocol/base/http.h"
#include "protocol/base/text.h"

#define FILE_ID_BYTES 64
#define SMALL_ANSWER_BYTES MIB
#define STALL_MS MINUTE_MS
#define TRANSFER_MS HOUR_MS

/* JSON can take six bytes for each one of a compiler's messages. */
#define RUN_ANSWER_BYTES (6 * BUILD_LOG_BYTES + 64 * KIB)

struct call *go_judge_send(struct loop *loop, const struct go_judge_options *options,
                           const char *path, const char *file_id, struct http_request request,
                           http_done_fn *done, void *context)
{
    char *url = xasprintf("%s%s%s", options->url, path, file_id ? file_id : "");
    char *bearer = options->token ? xasprintf("Authorization: Bearer %s", options->token) : NULL;

    request.url = url;
    request.route = (struct http_route){options->ca_file, options->proxy};
    request.headers[0] = bearer;
    if (!request.timeout_ms) {
        request.timeout_ms = TRANSFER_MS;
        request.stall_ms = STALL_MS;
    }
    if (!request.max_answer_bytes)
        request.max_answer_bytes = SMALL_ANSWER_BYTES;
    struct call *call = http_send(loop, &request, done, context);
    free(bearer);
    free(url);
    return call;
}

struct call *go_judge_run(const struct go_judge *service, json_object *body, http_done_fn *done,
                          void *context)
{
    struct http_request request = {.method = "POST",
                                   .json = json_print(body),
                                   .max_answer_bytes = RUN_ANSWER_BYTES,
                                   .timeout_ms = DAY_MS};

    return go_judge_send(service->setup->loop, service->options, "/run", NULL, request, done,
                         context);
}

json_object *go_judge_parse(const struct http_answer *answer, json_type type)
{
    struct error unused;

    if (!http_answered(answer, 200))
        return NULL;
    json_object *value = json_parse(buffer_text(&answer->body), answer->body.length, &unused);
    if (json_object_is_type(value, type))
        return value;
    json_object_put(value);
    return NULL;
}

bool go_judge_is_file_id(const char *id)
{
    return id && text_is_made_of(id, TEXT_ALPHANUMERIC "-_=", FILE_ID_BYTES);
}

static const char *remedy(const struct http_answer *answer)
{
    if (answer->fault)
        return "";
    switch (answer->status) {
    case 200:
    case 404:
        return "; is `url` the address of go-judge's REST API?";
    case 401:
        return "; check `token`";
    case 413:
        return "; a proxy before go-judge limits the size of requests";
    default:
        return "";
    }
}

void go_judge_describe(const struct go_judge_options *options, const struct http_answer *answer,
                       struct error *error)
{
    http_describe(answer, HTTP_SECRETS(options->token), error);
    error_set(error, "%s%s", error->text, remedy(answer));
}

enum outcome go_judge_refusal(struct chain *chain, const struct http_answer *answer,
                              struct error *error)
{
    enum outcome outcome = chain_heed_refusal(chain, answer);

    go_judge_describe(((const struct go_judge *)chain->judge)->options, answer, error);
    if (http_answered(answer, 500) && http_mentions(answer, "worker queue is full"))
        return OUTCOME_BUSY;
    return http_answered(answer, 413) ? OUTCOME_UNFIT : outcome;
}
