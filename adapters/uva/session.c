#include "adapters/uva/session.h"

#include <string.h>
#include <strings.h>

#include "adapters/uva/page.h"
#include "protocol/base/http.h"

#define MAX_REDIRECTS 5

void uva_post(struct uva_call *call, const char *query, const char *referrer,
              const struct buffer *form, uva_answer_fn *on_answer)
{
    const char *site = call->uva->options->url;
    char *url = xasprintf("%s/index.php?%s", site, query);
    char *header = xasprintf("Referer: %s/%s", site, referrer);

    uva_visit(call, (struct http_request){.url = url, .headers = {header}, .form = form->data},
              on_answer);
    free(header);
    free(url);
}

void uva_lock_out(struct uva_call *call, const char *why)
{
    call->rest_ms = backoff_next(&call->uva->lockout, 0);
    uva_fail(call, "%s; the next try is in %s", why, clock_format_duration(call->rest_ms).text);
}

static void on_front_page(struct uva_call *call, const struct http_answer *answer);

static void read_front_page(struct uva_call *call)
{
    char *url = xasprintf("%s/", call->uva->options->url);

    call->redirects = 0;
    uva_visit(call, (struct http_request){.url = url}, on_front_page);
    free(url);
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
        uva_visit(call, (struct http_request){.url = location}, on_answer);
}

static void enter(struct uva_call *call, int64_t site_time_ms)
{
    struct uva *uva = call->uva;

    if (uva->signing_in == call)
        uva->signing_in = NULL;
    if (!uva->lapsed)
        backoff_reset(&uva->lockout);
    call->notes.own.time = site_time_ms / SECOND_MS;
    call->signed_in(call);
}

static void on_front_page(struct uva_call *call, const struct http_answer *answer)
{
    const char *page = buffer_text(&answer->body);
    struct buffer form = {0};

    if (!answer->fault && answer->location)
        uva_follow(call, answer->location, on_front_page);
    else if (!http_answered(answer, 200))
        uva_refused(call, answer);
    else if (uva_read_login_form(page, &form))
        send_password(call, &form);
    else if (!strcasestr(page, "logout"))
        uva_fail(call, "the page at `url` has neither UVa's login form nor a link to log out");
    else if (!answer->date_ms)
        uva_fail(call, "the site sends no Date header, without which a submission can be lost");
    else
        enter(call, answer->date_ms);
    buffer_clear(&form);
}

void uva_sign_in(struct uva_call *call, uva_step_fn *signed_in)
{
    call->signed_in = signed_in;
    read_front_page(call);
}
