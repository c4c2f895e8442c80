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

void go_judge_open_endpoint(struct go_judge *service)
{
    static const char bad_url[] = "is `url` the address of go-judge's REST API?";
    static const struct endpoint_remedy remedies[] = {
        {200, bad_url},
        {401, "check `token`"},
        {404, bad_url},
        {413, "a proxy before go-judge limits the size of requests"},
        {0},
    };
    const struct go_judge_options *options = service->options;

    service->endpoint = (struct endpoint){
        .judge = &service->judge,
        .loop = service->setup->loop,
        .url = xstrdup(options->url),
        .route = {options->ca_file, options->proxy},
        .credentials =
            options->token ? xasprintf("Authorization: Bearer %s", options->token) : NULL,
        .timeout_ms = TRANSFER_MS,
        .stall_ms = STALL_MS,
        .max_answer_bytes = SMALL_ANSWER_BYTES,
        .secrets = {{options->token}},
        .remedies = remedies,
    };
}

struct call *go_judge_send_file(const struct endpoint *endpoint, const char *file_id,
                                struct http_request request, http_done_fn *done, void *context)
{
    char *path = file_id ? xasprintf("/file/%s", file_id) : xstrdup("/file");
    struct call *call = endpoint_send(endpoint, path, request, done, context);

    free(path);
    return call;
}

struct call *go_judge_run(const struct go_judge *service, json_object *body, http_done_fn *done,
                          void *context)
{
    struct http_request request = {.method = "POST",
                                   .json = json_print(body),
                                   .max_answer_bytes = RUN_ANSWER_BYTES,
                                   .timeout_ms = DAY_MS};

    return endpoint_send(&service->endpoint, "/run", request, done, context);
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

enum outcome go_judge_refusal(const struct go_judge *service, const struct http_answer *answer,
                              struct error *error)
{
    enum outcome outcome = endpoint_refusal(&service->endpoint, answer, error);

    if (http_answered(answer, 500) && http_mentions(answer, "worker queue is full"))
        return OUTCOME_BUSY;
    return http_answered(answer, 413) ? OUTCOME_UNFIT : outcome;
}
