#include "gateway/cli/discovery.h"

#include <ctype.h>
#include <string.h>

#include "gateway/config/url.h"
#include "protocol/base/text.h"

#define SPACE " \t\r\n"
#define HOST_ALPHABET TEXT_ALPHANUMERIC "-._:"
#define HOST_LENGTH 253
#define STEP_ALPHABET TEXT_ALPHANUMERIC "-._~%+"
#define MAX_STEPS 8

static char *path_of_site(const char *path)
{
    const char *end = path;

    for (int steps = 0; *end == '/' && steps < MAX_STEPS; steps++) {
        size_t length = strspn(end + 1, STEP_ALPHABET);

        if (length == 0 || !strchr("/?#" SPACE, end[1 + length]))
            break;
        end += 1 + length;
    }
    return xstrndup(path, (size_t)(end - path));
}

static bool take_origin(const struct url *url, struct address *address, struct error *error)
{
    if (url->user || url->password)
        return error_set(error, "it has a user name or a password; leave out the part up to the @, "
                                "since a secret belongs in a file");
    if (!text_equal(url->scheme, "http") && !text_equal(url->scheme, "https"))
        return error_set(error, "it is not an http or https address");
    if (!text_is_made_of(url->host, HOST_ALPHABET, HOST_LENGTH))
        return error_set(error, "its host is not a name in ASCII or an IP address");

    address->host = strchr(url->host, ':') ? xasprintf("[%s]", url->host) : xstrdup(url->host);
    for (char *letter = address->host; *letter; letter++)
        *letter = (char)tolower(*letter);
    address->port = url->port ? xasprintf(":%d", url->port) : xstrdup("");
    return true;
}

bool address_parse(const char *text, struct address *address, struct error *error)
{
    const char *start = text + strspn(text, SPACE);
    const char *after_scheme = start + strspn(start, TEXT_ALPHANUMERIC);
    bool has_scheme = strncmp(after_scheme, "://", strlen("://")) == 0;
    const char *host = has_scheme ? after_scheme + strlen("://") : start;
    const char *path = host + strcspn(host, "/?#" SPACE);
    const char *query = path + strcspn(path, "?#");
    char *origin = xasprintf("%s%.*s/", has_scheme ? "" : "https://", (int)(path - start), start);
    struct url url;

    *address = (struct address){.path = path_of_site(path),
                                .query = xstrndup(query, strcspn(query, "#" SPACE))};
    bool ok = url_parse(origin, &url, error) && take_origin(&url, address, error);

    if (ok && !text_is_blank(path + strcspn(path, SPACE)))
        ok = error_set(error, "it has a space; give each address as an argument of its own");
    if (ok && has_scheme)
        address->scheme = xstrdup(url.scheme);
    url_clear(&url);
    free(origin);
    return ok;
}

void address_clear(struct address *address)
{
    free(address->scheme);
    free(address->host);
    free(address->port);
    free(address->path);
    free(address->query);
    *address = (struct address){0};
}

char *address_number(const struct address *address, const char *parameter)
{
    size_t name_length = strlen(parameter);

    for (const char *mark = address->query; *mark; mark += 1 + strcspn(mark + 1, "&")) {
        if (strncmp(mark + 1, parameter, name_length) != 0 || mark[1 + name_length] != '=')
            continue;
        const char *value = mark + 1 + name_length + 1;
        size_t length = strcspn(value, "&");

        if (length && strspn(value, "0123456789") == length)
            return xstrndup(value, length);
    }
    return NULL;
}

#define TIMEOUT_MS (30 * SECOND_MS)
#define ANSWER_BYTES MIB

struct discovery {
    struct waiter *waiter;
    struct site *site;
    bool (*try_at)(struct discovery *discovery, const char *path);

    /* Of the scheme and port that are being tried. */
    char *origin;
    char *moved_to;   /* the origin that it redirects to, if that may be followed */
    bool is_over;     /* it has moved or is out of reach, so it is asked no more */
    struct error why; /* it is out of reach */
    bool is_untrusted;

    /* Of the request under way. */
    const struct recogniser_question *question;
    const char *url;
    bool passed;

    /* For the complaint if nothing is found. */
    bool was_answered;
    char *other_host; /* the first that a redirect named */
    long barrier;     /* the first status that may hide what is there */
};

static char *origin_of(const char *scheme, const struct address *address)
{
    return xasprintf("%s://%s%s", scheme, address->host, address->port);
}

static bool is_secure(const char *origin)
{
    return strncmp(origin, "https:", strlen("https:")) == 0;
}

static bool is_move(const struct discovery *discovery, const char *location, const char *origin)
{
    const char *path = strchr(location + strcspn(location, ":") + strlen("://"), '/');

    return text_equal(path, discovery->url + strlen(discovery->origin)) &&
           !text_equal(origin, discovery->origin) &&
           is_secure(origin) >= is_secure(discovery->origin);
}

static void note_redirect(struct discovery *discovery, const char *location)
{
    struct address target;
    struct error ignored;

    if (address_parse(location, &target, &ignored) && target.scheme) {
        char *origin = origin_of(target.scheme, &target);

        if (!text_equal(target.host, discovery->site->address.host)) {
            if (!discovery->other_host)
                discovery->other_host = xstrdup(origin);
        } else if (is_move(discovery, location, origin)) {
            text_replace(&discovery->moved_to, origin);
            discovery->is_over = true;
        }
        free(origin);
    }
    address_clear(&target);
}

static void read_answer(struct discovery *discovery, const struct http_answer *answer)
{
    long status = answer->status;
    struct error ignored;
    json_object *document = json_parse(buffer_text(&answer->body), answer->body.length, &ignored);

    discovery->passed = discovery->question->read(answer, document, &discovery->site->recognition);
    if (!discovery->barrier && (status == 401 || status == 403 || status == 429 || status > 501))
        discovery->barrier = status;
    json_object_put(document);
}

static void on_answered(void *context, const struct http_answer *answer)
{
    struct discovery *discovery = context;

    waiter_resume(discovery->waiter);
    if (answer->fault == HTTP_FAULT_TRANSPORT) {
        discovery->is_over = true;
        discovery->is_untrusted = answer->is_untrusted;
        discovery->why = answer->error;
        return;
    }
    discovery->was_answered = true;
    if (answer->location)
        note_redirect(discovery, answer->location);
    if (!answer->fault && !discovery->is_over)
        read_answer(discovery, answer);
}

static bool ask(struct discovery *discovery, const char *base,
                const struct recogniser_question *question)
{
    char *url = xasprintf("%s%s", base, question->path);
    struct http_request request = {.method = question->json ? "POST" : "GET",
                                   .url = url,
                                   .headers = {question->header},
                                   .json = question->json,
                                   .max_answer_bytes = ANSWER_BYTES,
                                   .timeout_ms = TIMEOUT_MS};

    discovery->question = question;
    discovery->url = url;
    discovery->passed = false;
    struct call *call = http_send(discovery->waiter->loop, &request, on_answered, discovery);

    if (!waiter_await(discovery->waiter, call, 2 * TIMEOUT_MS, &discovery->why))
        discovery->is_over = true;
    free(url);
    return discovery->passed;
}

static bool answers_as(struct discovery *discovery, const struct recogniser *recogniser,
                       const char *path, const char *home)
{
    const struct recogniser_question *questions = recogniser->questions;
    char *base = xasprintf("%s%s%s", discovery->origin, path, home);
    bool passed = true;

    recognition_clear(&discovery->site->recognition);
    for (size_t i = 0; passed && i < COUNT_OF(recogniser->questions) && questions[i].path; i++)
        passed = !discovery->is_over && ask(discovery, base, &questions[i]);
    if (passed)
        discovery->site->url = base;
    else
        free(base);
    return passed;
}

static bool is_among_pages(const struct recogniser *recogniser, const char *path)
{
    char *folder = xasprintf("%s/", path);
    bool found = false;

    for (size_t i = 0; !found && i < COUNT_OF(recogniser->pages) && recogniser->pages[i]; i++)
        found = strstr(folder, recogniser->pages[i]);
    free(folder);
    return found;
}

static bool recognise(struct discovery *discovery, const struct recogniser *recogniser,
                      const char *path)
{
    if (is_among_pages(recogniser, path))
        return false;
    bool found = answers_as(discovery, recogniser, path, "");

    for (size_t i = 0; !found && i < COUNT_OF(recogniser->homes) && recogniser->homes[i]; i++)
        found = answers_as(discovery, recogniser, path, recogniser->homes[i]);
    return found;
}

static bool try_paths(struct discovery *discovery)
{
    char *path = xstrdup(discovery->site->address.path);
    bool found;

    discovery->is_over = false;
    while (!(found = discovery->try_at(discovery, path)) && *path)
        *strrchr(path, '/') = '\0';
    free(path);
    return found;
}

static bool try_scheme(struct discovery *discovery, const char *scheme)
{
    free(discovery->origin);
    discovery->origin = origin_of(scheme, &discovery->site->address);
    text_replace(&discovery->moved_to, NULL);
    if (try_paths(discovery))
        return true;
    if (!discovery->moved_to)
        return false;
    text_replace(&discovery->origin, discovery->moved_to);
    error_write(&discovery->why, "it redirects a second time");
    return try_paths(discovery);
}

static void explain(const struct discovery *discovery, const char *wanted, struct error *error)
{
    if (discovery->is_untrusted)
        error_write(error,
                    "%s; add its authority to the system's certificates, or run `aj-gateway init` "
                    "without addresses and set ca_file",
                    discovery->why.text);
    else if (discovery->other_host)
        error_write(error, "it redirects to another host, %s; if that is right, give that address",
                    discovery->other_host);
    else if (discovery->is_over && (!discovery->was_answered || discovery->site->address.scheme ||
                                    discovery->waiter->interrupted))
        error_write(error, "cannot reach it: %s", discovery->why.text);
    else if (discovery->barrier)
        error_write(error,
                    "it answers HTTP %ld, and not as %s does; see what stands in front of it",
                    discovery->barrier, wanted);
    else
        error_write(error, "it does not answer as %s does; check the port and the path", wanted);
}

static bool discover(struct discovery *discovery, const char *wanted, struct error *error)
{
    const char *scheme = discovery->site->address.scheme;
    bool found = try_scheme(discovery, scheme ? scheme : "https");

    /* A bad certificate must not end in secrets that are sent in the clear. */
    if (!found && !scheme && !discovery->is_untrusted && !discovery->waiter->interrupted)
        found = try_scheme(discovery, "http");
    if (!found)
        explain(discovery, wanted, error);
    free(discovery->origin);
    free(discovery->moved_to);
    free(discovery->other_host);
    return found;
}

static bool read_health(const struct http_answer *answer, json_object *health,
                        struct recognition *recognition)
{
    (void)recognition;
    return answer->status == 200 && json_member_string(health, "status");
}

static bool try_server(struct discovery *discovery, const char *path)
{
    static const struct recogniser server = {
        .questions = {{"/api/v1/health", .read = read_health}}};

    return recognise(discovery, &server, path);
}

bool discover_server(struct waiter *waiter, struct site *site, struct error *error)
{
    struct discovery discovery = {.waiter = waiter, .site = site, .try_at = try_server};

    return discover(&discovery, "an AlgoJudge Server", error);
}

static bool try_judges(struct discovery *discovery, const char *path)
{
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++) {
        if ((*adapter)->recogniser && recognise(discovery, (*adapter)->recogniser, path)) {
            discovery->site->adapter = *adapter;
            return true;
        }
    }
    return false;
}

bool discover_judge(struct waiter *waiter, struct site *site, struct error *error)
{
    struct discovery discovery = {.waiter = waiter, .site = site, .try_at = try_judges};
    struct string_list names = {0};

    for (const struct adapter *const *adapter = adapters; *adapter; adapter++)
        if ((*adapter)->recogniser)
            string_list_add(&names, (*adapter)->name);
    char *list = string_list_join(&names, ", ");
    char *wanted = xasprintf("a judge that `init` knows (%s)", list);
    bool found = discover(&discovery, wanted, error);

    free(wanted);
    free(list);
    string_list_clear(&names);
    return found;
}

void site_clear(struct site *site)
{
    address_clear(&site->address);
    recognition_clear(&site->recognition);
    free(site->url);
}
