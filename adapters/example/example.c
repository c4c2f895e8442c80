/* A whole adapter, for a made-up grader that answers at once and stores nothing:
 *
 *   GET  /health   200
 *   POST /judge    a form with `problem`, `language` and `source`
 *                  200 {"status": "AC", "log": "..."}, or 404 for an unknown problem or language
 *
 * It is built only for the tests. */
#include "adapters/shared/judge_call.h"
#include "adapters/shared/scorecard.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"

struct example_options {
    char *url;
    char *token;
};

/* One backend. */
struct example {
    struct judge judge; /* comes first */
    struct endpoint endpoint;
};

/* One call on it. */
struct example_call {
    struct judge_call base; /* comes first */
    const struct endpoint *endpoint;
    struct ticket *ticket; /* NULL in a probe */
};

static struct example_call *call_new(struct judge *judge, outcome_fn *done, void *context)
{
    const struct endpoint *endpoint = &((struct example *)judge)->endpoint;
    struct example_call *call = judge_call_new(sizeof *call, judge, endpoint->loop, done, context);

    call->endpoint = endpoint;
    return call;
}

static void on_health_checked(void *context, const struct http_answer *answer)
{
    struct example_call *call = context;
    enum outcome outcome = OUTCOME_DONE;
    struct error why;

    if (!http_answered(answer, 200))
        outcome = endpoint_refusal(call->endpoint, answer, &why);
    judge_call_end(&call->base, outcome, why.text);
}

static struct call *example_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct example_call *call = call_new(judge, done, context);

    judge_call_send(&call->base, call->endpoint, "/health", (struct http_request){0},
                    on_health_checked);
    return &call->base.call;
}

/* Only a status that is in the table can become a verdict. */
static bool read_verdict(json_object *document, struct result *result, struct error *why)
{
    static const struct {
        const char *status;
        enum test_reason reason;
    } verdicts[] = {{"AC", REASON_NONE},
                    {"WA", REASON_WRONG_ANSWER},
                    {"TLE", REASON_TIME_LIMIT},
                    {"CE", REASON_COMPILATION_ERROR}};

    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        struct scorecard card = {.reason = verdicts[i].reason,
                                 .score = verdicts[i].reason == REASON_NONE,
                                 .max_score = 1,
                                 .time_ms = -1,
                                 .compiler_log = json_member_string(document, "log")};

        if (text_equal(json_member_string(document, "status"), verdicts[i].status))
            return scorecard_conclude(&card, result, why);
    }
    return error_set(why, "the answer has no known status");
}

static void on_judged(void *context, const struct http_answer *answer)
{
    struct example_call *call = context;
    enum outcome outcome = OUTCOME_DONE;
    struct error why;

    if (http_answered(answer, 404)) {
        outcome = OUTCOME_UNFIT;
        error_set(&why, "the judge lacks the problem or the language");
    } else if (!http_answered(answer, 200)) {
        outcome = endpoint_refusal(call->endpoint, answer, &why);
    } else if (!read_verdict(answer->document, &call->ticket->result, &why)) {
        outcome = OUTCOME_FAILED;
    } else {
        call->ticket->state = TICKET_GRADED;
    }
    judge_call_end(&call->base, outcome, why.text);
}

static struct call *example_submit(struct judge *judge, struct ticket *ticket, outcome_fn *done,
                                   void *context)
{
    struct example_call *call = call_new(judge, done, context);
    const struct http_part parts[] = {
        http_field_part("problem", ticket->problem),
        http_field_part("language", ticket_language(ticket)),
        {.name = "source", .file_name = "source", .path = ticket->submission->source_path},
    };
    struct http_request request = {
        .parts = parts, .part_count = COUNT_OF(parts), .wants_json = true};

    call->ticket = ticket;
    judge_call_send(&call->base, call->endpoint, "/judge", request, on_judged);
    return &call->base.call;
}

static void example_close(struct judge *judge)
{
    endpoint_clear(&((struct example *)judge)->endpoint);
    free(judge);
}

static struct judge *example_open(const struct judge_setup *setup)
{
    static const struct judge_calls calls = {
        .close = example_close, .probe = example_probe, .submit = example_submit};
    const struct example_options *options = setup->options;
    struct example *example = xcalloc(1, sizeof *example);

    example->judge.calls = &calls;
    example->endpoint = (struct endpoint){.judge = &example->judge,
                                          .loop = setup->loop,
                                          .url = xstrdup(options->url),
                                          .credentials = xasprintf("X-Token: %s", options->token),
                                          .timeout_ms = 10 * MINUTE_MS,
                                          .max_answer_bytes = MIB,
                                          .secrets = HTTP_SECRETS(options->token)};
    return &example->judge;
}

static enum adapter_kind example_kind(const void *options)
{
    (void)options;
    return ADAPTER_GRADER;
}

static const struct setting settings[] = {
    {"url", SETTING_URL, .offset = offsetof(struct example_options, url), .required = true},
    {"token", SETTING_SECRET, .offset = offsetof(struct example_options, token), .required = true},
    {0},
};

const struct adapter example_adapter = {.name = "example",
                                        .settings = settings,
                                        .options_size = sizeof(struct example_options),
                                        .problem_type = REMOTE_TYPE,
                                        .kind = example_kind,
                                        .open = example_open};
