#include "adapters/uva/call.h"

#include "protocol/base/http.h"

static void call_clear(void *context)
{
    struct uva_call *call = context;

    if (call->uva->signing_in == call)
        call->uva->signing_in = NULL;
}

static void on_start(void *context)
{
    struct uva_call *call = context;

    call->first(call);
}

struct uva_call *uva_call_new(struct judge *judge, uva_step_fn *first, outcome_fn *done,
                              void *context)
{
    struct uva *uva = (struct uva *)judge;
    struct uva_call *call = judge_call_new(sizeof *call, judge, uva->setup->loop, done, context);

    call->base.clear = call_clear;
    call->uva = uva;
    call->rest_ms = uva->options->poll_interval_ms;
    call->first = first;
    judge_call_begin(&call->base, on_start);
    return call;
}

void uva_done(struct uva_call *call)
{
    judge_call_end(&call->base, OUTCOME_DONE, NULL);
}

void uva_done_with_notes(struct uva_call *call)
{
    uva_notes_write(&call->notes, call->ticket->notes);
    uva_done(call);
}

void uva_end(struct uva_call *call, enum outcome outcome, const char *format, ...)
{
    struct error why;
    va_list arguments;

    va_start(arguments, format);
    error_vset(&why, format, arguments);
    va_end(arguments);
    judge_call_end(&call->base, outcome, why.text);
}

void uva_fail(struct uva_call *call, const char *format, ...)
{
    struct error why;
    va_list arguments;

    va_start(arguments, format);
    error_vset(&why, format, arguments);
    va_end(arguments);
    judge_keep_quiet(call->base.judge, call->rest_ms);
    judge_call_end(&call->base, OUTCOME_FAILED, why.text);
}

/* The body is never quoted, since a page may repeat the password that it was sent. */
static void refuse(struct uva_call *call, const char *who, const struct http_answer *answer)
{
    enum outcome outcome = endpoint_refusal(&(struct endpoint){0}, answer, &(struct error){0});

    judge_keep_quiet(call->base.judge, call->rest_ms);
    if (answer->fault)
        uva_end(call, OUTCOME_FAILED, "%s: %s", who, answer->error.text);
    else
        uva_end(call, outcome, "%s answers HTTP %ld", who, answer->status);
}

void uva_refused(struct uva_call *call, const struct http_answer *answer)
{
    refuse(call, "the site at `url`", answer);
}

static void send_request(struct uva_call *call, struct http_request request, http_done_fn *done)
{
    const struct uva_options *options = call->uva->options;

    request.method = request.form ? "POST" : "GET";
    request.once = request.form != NULL;
    request.route = (struct http_route){options->ca_file, options->proxy};
    request.timeout_ms = TURN_SUBMIT_MS;
    if (!request.max_answer_bytes)
        request.max_answer_bytes = UVA_ANSWER_BYTES;
    judge_call_send(&call->base,
                    &(struct endpoint){.judge = call->base.judge,
                                       .loop = call->base.loop,
                                       .route = request.route,
                                       .cookies = request.cookies},
                    NULL, request, done);
}

static void on_site_answer(void *context, const struct http_answer *answer)
{
    struct uva_call *call = context;

    call->on_answer(call, answer);
}

void uva_visit(struct uva_call *call, struct http_request request, uva_answer_fn *on_answer)
{
    request.cookies = call->uva->cookies;
    call->on_answer = on_answer;
    send_request(call, request, on_site_answer);
}

static void on_uhunt_answer(void *context, const struct http_answer *answer)
{
    struct uva_call *call = context;

    if (!http_answered(answer, 200))
        refuse(call, "uHunt at `api_url`", answer);
    else
        call->on_answer(call, answer);
}

void uva_ask(struct uva_call *call, uva_answer_fn *on_answer, const char *path_format, ...)
{
    va_list arguments;

    va_start(arguments, path_format);
    char *path = xvasprintf(path_format, arguments);
    va_end(arguments);
    char *url = xasprintf("%s/api/%s", call->uva->options->api_url, path);

    call->on_answer = on_answer;
    send_request(call, (struct http_request){.url = url}, on_uhunt_answer);
    free(url);
    free(path);
}
