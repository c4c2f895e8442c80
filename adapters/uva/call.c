#include "adapters/uva/call.h"

#include <sys/param.h>

static void call_free(struct call *base)
{
    struct uva_call *call = (struct uva_call *)base;

    if (call->uva->signing_in == call)
        call->uva->signing_in = NULL;
    call_cancel(&call->request);
    timer_free(call->start);
    free(call);
}

static void on_start(void *context)
{
    struct uva_call *call = context;

    call->first(call);
}

struct uva_call *uva_call_new(struct backend *backend, uva_step_fn *first, outcome_fn *done,
                              void *context)
{
    struct uva *uva = (struct uva *)backend;
    struct uva_call *call = xcalloc(1, sizeof *call);

    *call = (struct uva_call){.call = {call_free},
                              .uva = uva,
                              .done = done,
                              .context = context,
                              .rest_ms = uva->options->poll_interval_ms,
                              .start = timer_new(uva->setup->loop, on_start, call),
                              .first = first};
    timer_set(call->start, 0);
    return call;
}

static void end(struct uva_call *call, enum outcome outcome, const char *why)
{
    outcome_fn *done = call->done;
    void *context = call->context;

    call_free(&call->call);
    done(context, outcome, why);
}

void uva_done(struct uva_call *call)
{
    end(call, OUTCOME_DONE, NULL);
}

void uva_end(struct uva_call *call, enum outcome outcome, const char *format, ...)
{
    struct error why;
    va_list arguments;

    va_start(arguments, format);
    error_vset(&why, format, arguments);
    va_end(arguments);
    end(call, outcome, why.text);
}

void uva_keep_quiet(struct uva *uva, int64_t ms)
{
    int64_t until = clock_steady_ms() + ms;

    uva->backend.quiet_until = MAX(uva->backend.quiet_until, until);
}

void uva_fail(struct uva_call *call, const char *format, ...)
{
    struct error why;
    va_list arguments;

    va_start(arguments, format);
    error_vset(&why, format, arguments);
    va_end(arguments);
    uva_keep_quiet(call->uva, call->rest_ms);
    end(call, OUTCOME_FAILED, why.text);
}

/* The body is never quoted, since a page may repeat the password that it was sent. */
static void refuse(struct uva_call *call, const char *who, const struct http_answer *answer)
{
    uva_keep_quiet(call->uva, MAX(call->rest_ms, answer->retry_after_ms));
    if (answer->fault)
        uva_end(call, OUTCOME_FAILED, "%s: %s", who, answer->error.text);
    else
        uva_end(call, answer->status == 429 ? OUTCOME_BUSY : OUTCOME_FAILED, "%s answers HTTP %ld",
                who, answer->status);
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
    call->request = http_send(call->uva->setup->loop, &request, done, call);
}

static void on_site_answer(void *context, const struct http_answer *answer)
{
    struct uva_call *call = context;

    call->request = NULL;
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

    call->request = NULL;
    if (answer->fault || answer->status != 200)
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
