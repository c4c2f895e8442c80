/* The web pages take no password with a request, as the API does. They send a visitor without a
 * session to the sign-in form, so a visit fills that in and then asks for its page once more. */
#include <sodium.h>
#include <string.h>

#include "adapters/domjudge/api.h"
#include "adapters/domjudge/page.h"
#include "protocol/base/text.h"

#define LOGIN_PATH "/login"
#define SUBMISSIONS_PATH "/jury/submissions/"

struct domjudge_visit {
    struct judge_call base;
    const char *method;
    char *path;
    struct buffer *page;
    bool has_signed_in, was_redirected;
};

static struct domjudge *domjudge_of(const struct domjudge_visit *visit)
{
    return (struct domjudge *)visit->base.judge;
}

static void end_refused(struct domjudge_visit *visit, const char *path,
                        const struct http_answer *answer)
{
    struct error error;
    enum outcome outcome = endpoint_refusal(&domjudge_of(visit)->pages, answer, &error);

    error_write_prefix(&error, "the page %s", path);
    judge_call_end(&visit->base, outcome, error.text);
}

static void request_page(struct domjudge_visit *visit);

static void on_form_sent(void *context, const struct http_answer *answer)
{
    struct domjudge_visit *visit = context;

    visit->has_signed_in = true;
    if (answer->location)
        request_page(visit);
    else
        end_refused(visit, LOGIN_PATH, answer);
}

static void on_form_fetched(void *context, const struct http_answer *answer)
{
    struct domjudge_visit *visit = context;
    const struct domjudge *domjudge = domjudge_of(visit);
    char *token = page_read_login_token(buffer_text(&answer->body));
    struct buffer form = {0};

    if (!token) {
        on_form_sent(visit, answer); /* another visit may have signed in meanwhile */
        return;
    }
    http_add_field(&form, "_csrf_token", token);
    http_add_field(&form, "_username", domjudge->options->username);
    http_add_field(&form, "_password", domjudge->options->password);
    judge_call_send(&visit->base, &domjudge->pages, LOGIN_PATH,
                    (struct http_request){.form = form.data}, on_form_sent);
    sodium_memzero(form.data, form.length);
    buffer_clear(&form);
    free(token);
}

/* A program's output may have NULs, which would hide the rest of the page. */
static void keep_page(const struct buffer *body, struct buffer *page)
{
    buffer_clear(page);
    buffer_add(page, buffer_text(body), body->length);
    for (char *at = page->data;
         at && (at = memchr(at, '\0', page->length - (size_t)(at - page->data)));)
        *at = ' ';
}

static void on_page_answered(void *context, const struct http_answer *answer)
{
    struct domjudge_visit *visit = context;
    const char *location = answer->location ? answer->location : "";
    bool needs_session = text_equal(strrchr(location, '/'), LOGIN_PATH);

    if (needs_session && visit->has_signed_in) {
        judge_call_end(&visit->base, OUTCOME_FAILED,
                       "DOMjudge's sign-in form refuses the account, or its cookie gets lost");
    } else if (needs_session) {
        judge_call_send(&visit->base, &domjudge_of(visit)->pages, LOGIN_PATH,
                        (struct http_request){0}, on_form_fetched);
    } else if (visit->page && strstr(location, SUBMISSIONS_PATH) && !visit->was_redirected) {
        /* Only the path is taken, so that the cookie goes to no other site. */
        text_replace(&visit->path, strstr(location, SUBMISSIONS_PATH));
        visit->was_redirected = true;
        request_page(visit);
    } else if (visit->page ? http_answered(answer, 200) : *location != '\0') {
        if (visit->page)
            keep_page(&answer->body, visit->page);
        judge_call_end(&visit->base, OUTCOME_DONE, NULL);
    } else {
        end_refused(visit, visit->path, answer);
    }
}

static void request_page(struct domjudge_visit *visit)
{
    struct http_request request = {.method = visit->method,
                                   .form = text_equal(visit->method, "POST") ? "" : NULL};

    judge_call_send(&visit->base, &domjudge_of(visit)->pages, visit->path, request,
                    on_page_answered);
}

static void visit_clear(void *context)
{
    free(((struct domjudge_visit *)context)->path);
}

struct call *domjudge_visit(struct judge *judge, const char *method, const char *path,
                            struct buffer *page, outcome_fn *done, void *context)
{
    struct domjudge_visit *visit = judge_call_new(
        sizeof *visit, judge, ((struct domjudge *)judge)->setup->loop, done, context);

    visit->base.clear = visit_clear;
    visit->method = method;
    visit->path = xstrdup(path);
    visit->page = page;
    request_page(visit);
    return &visit->base.call;
}
