#include "adapters/uva/call.h"

#include <string.h>
#include <strings.h>

#include "adapters/uva/page.h"
#include "protocol/base/http.h"

static void call_clear(void *context)
{
    struct uva_call *call = context;

    if (call->uva->signing_in == call)
        call->uva->signing_in = NULL;
}

static void take_first_step(void *context)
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
    judge_call_begin(&call->base, take_first_step);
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

static void refuse(struct uva_call *call, const char *who, const struct endpoint *endpoint,
                   const struct http_answer *answer)
{
    struct error why;
    enum outcome outcome = endpoint_refusal(endpoint, answer, &why);

    judge_keep_quiet(call->base.judge, call->rest_ms);
    uva_end(call, outcome, "%s%s %s", who, answer->fault ? ":" : " answers", why.text);
}

void uva_refused(struct uva_call *call, const struct http_answer *answer)
{
    refuse(call, "the site at `url`", &call->uva->site, answer);
}

static void on_site_answered(void *context, const struct http_answer *answer)
{
    struct uva_call *call = context;

    call->on_answer(call, answer);
}

void uva_request_page(struct uva_call *call, const char *path, struct http_request request,
                      uva_answer_fn *on_answer)
{
    request.once = request.form != NULL;
    call->on_answer = on_answer;
    judge_call_send(&call->base, &call->uva->site, path, request, on_site_answered);
}

static void on_uhunt_answered(void *context, const struct http_answer *answer)
{
    struct uva_call *call = context;

    if (!http_answered(answer, 200))
        refuse(call, "uHunt at `api_url`", &call->uva->uhunt, answer);
    else
        call->on_answer(call, answer);
}

void uva_request_api(struct uva_call *call, uva_answer_fn *on_answer, const char *path_format, ...)
{
    va_list arguments;

    va_start(arguments, path_format);
    char *path = xvasprintf(path_format, arguments);
    va_end(arguments);

    call->on_answer = on_answer;
    judge_call_send(&call->base, &call->uva->uhunt, path, (struct http_request){.wants_json = true},
                    on_uhunt_answered);
    free(path);
}

#define MAX_REDIRECTS 5

void uva_post(struct uva_call *call, const char *query, const char *referrer,
              const struct buffer *form, uva_answer_fn *on_answer)
{
    const char *site = call->uva->options->url;
    char *path = xasprintf("/index.php?%s", query);
    char *header = xasprintf("Referer: %s/%s", site, referrer);

    uva_request_page(call, path, (struct http_request){.headers = {header}, .form = form->data},
                     on_answer);
    free(header);
    free(path);
}

void uva_lock_out(struct uva_call *call, const char *why)
{
    call->rest_ms = backoff_next(&call->uva->lockout, 0);
    uva_fail(call, "%s; the next try is in %s", why, clock_format_duration(call->rest_ms).text);
}

static void on_front_page_read(struct uva_call *call, const struct http_answer *answer);

static void read_front_page(struct uva_call *call)
{
    call->redirects = 0;
    uva_request_page(call, "/", (struct http_request){0}, on_front_page_read);
}

/* The site answers a wrong password as it does a right one, so the front page has to tell. */
static void on_password_sent(struct uva_call *call, const struct http_answer *answer)
{
    if (answer->status == 401 || answer->status == 403)
        uva_lock_out(call, "the site forbids signing in; check `username` and `password`");
    else if (answer->fault || answer->status >= 400)
        uva_refused(call, answer);
    else
        read_front_page(call);
}

static void send_password(struct uva_call *call, struct buffer *form)
{
    struct uva *uva = call->uva;

    if (uva->signing_in == call) {
        uva_lock_out(call, "the site refuses `username` and `password`");
    } else if (uva->signing_in || uva->judge.quiet_until > clock_steady_ms()) {
        uva_end(call, OUTCOME_BUSY, "it is too soon to sign in again");
    } else {
        uva->signing_in = call;
        http_add_field(form, "username", uva->options->username);
        http_add_field(form, "passwd", uva->options->password);
        http_add_field(form, "remember", "yes");
        http_add_field(form, "Submit", "Login");
        uva_post(call, "option=com_comprofiler&task=login", "", form, on_password_sent);
    }
}

void uva_follow(struct uva_call *call, const char *location, uva_answer_fn *on_answer)
{
    const char *site = call->uva->options->url;

    if (strncasecmp(location, site, strlen(site)) != 0 || location[strlen(site)] != '/')
        uva_fail(call, "the site redirects to another address; check `url`");
    else if (++call->redirects > MAX_REDIRECTS)
        uva_fail(call, "the site redirects without end");
    else
        uva_request_page(call, location + strlen(site), (struct http_request){0}, on_answer);
}

static void end_sign_in(struct uva_call *call, int64_t site_time_ms)
{
    struct uva *uva = call->uva;

    if (uva->signing_in == call)
        uva->signing_in = NULL;
    if (!uva->lapsed)
        backoff_reset(&uva->lockout);
    call->notes.own.time = site_time_ms / SECOND_MS;
    call->signed_in(call);
}

static void on_front_page_read(struct uva_call *call, const struct http_answer *answer)
{
    const char *page = buffer_text(&answer->body);
    struct buffer form = {0};

    if (!answer->fault && answer->location)
        uva_follow(call, answer->location, on_front_page_read);
    else if (!http_answered(answer, 200))
        uva_refused(call, answer);
    else if (uva_read_login_form(page, &form))
        send_password(call, &form);
    else if (!strcasestr(page, "logout"))
        uva_fail(call, "the page at `url` has neither UVa's login form nor a link to log out");
    else if (!answer->date_ms)
        uva_fail(call, "the site sends no Date header, without which a submission can be lost");
    else
        end_sign_in(call, answer->date_ms);
    buffer_clear(&form);
}

void uva_sign_in(struct uva_call *call, uva_step_fn *signed_in)
{
    call->signed_in = signed_in;
    read_front_page(call);
}
