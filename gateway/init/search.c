#include "gateway/init/search.h"

#include <string.h>

#include "protocol/base/text.h"

#define TIMEOUT_MS (30 * SECOND_MS)
#define ANSWER_BYTES MIB

struct search {
    struct foreground *foreground;
    struct find *find;
    bool (*try_at)(struct search *search, const char *path);

    /* Of the scheme and port that are being tried. */
    char *origin;
    char *moved_to;   /* the origin that it redirects to, if that may be followed */
    bool is_over;     /* it has moved or is out of reach, so it is asked no more */
    struct error why; /* it is out of reach */
    bool is_untrusted;

    /* Of the request under way. */
    const struct question *question;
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

static bool is_move(const struct search *search, const char *location, const char *origin)
{
    const char *path = strchr(location + strcspn(location, ":") + strlen("://"), '/');

    return text_equal(path, search->url + strlen(search->origin)) &&
           !text_equal(origin, search->origin) && is_secure(origin) >= is_secure(search->origin);
}

static void note_redirect(struct search *search, const char *location)
{
    struct address target;
    struct error ignored;

    if (address_parse(location, &target, &ignored) && target.scheme) {
        char *origin = origin_of(target.scheme, &target);

        if (!text_equal(target.host, search->find->address.host)) {
            if (!search->other_host)
                search->other_host = xstrdup(origin);
        } else if (is_move(search, location, origin)) {
            text_replace(&search->moved_to, origin);
            search->is_over = true;
        }
        free(origin);
    }
    address_clear(&target);
}

static void read_answer(struct search *search, const struct http_answer *answer)
{
    long status = answer->status;
    struct error ignored;
    json_object *document = json_parse(buffer_text(&answer->body), answer->body.length, &ignored);

    search->passed = search->question->read(answer, document, &search->find->sighting);
    if (!search->barrier && (status == 401 || status == 403 || status == 429 || status > 501))
        search->barrier = status;
    json_object_put(document);
}

static void on_answer(void *context, const struct http_answer *answer)
{
    struct search *search = context;

    foreground_resume(search->foreground);
    if (answer->fault == HTTP_FAULT_TRANSPORT) {
        search->is_over = true;
        search->is_untrusted = answer->is_untrusted;
        search->why = answer->error;
        return;
    }
    search->was_answered = true;
    if (answer->location)
        note_redirect(search, answer->location);
    if (!answer->fault && !search->is_over)
        read_answer(search, answer);
}

static bool ask(struct search *search, const char *base, const struct question *question)
{
    char *url = xasprintf("%s%s", base, question->path);
    struct http_request request = {.method = question->json ? "POST" : "GET",
                                   .url = url,
                                   .headers = {question->header},
                                   .json = question->json,
                                   .max_answer_bytes = ANSWER_BYTES,
                                   .timeout_ms = TIMEOUT_MS};

    search->question = question;
    search->url = url;
    search->passed = false;
    struct call *call = http_send(search->foreground->loop, &request, on_answer, search);

    if (!foreground_await(search->foreground, call, 2 * TIMEOUT_MS, &search->why))
        search->is_over = true;
    free(url);
    return search->passed;
}

static bool answers_as(struct search *search, const struct recogniser *recogniser, const char *path,
                       const char *home)
{
    const struct question *questions = recogniser->questions;
    char *base = xasprintf("%s%s%s", search->origin, path, home);
    bool passed = true;

    sighting_clear(&search->find->sighting);
    for (size_t i = 0; passed && i < COUNT_OF(recogniser->questions) && questions[i].path; i++)
        passed = !search->is_over && ask(search, base, &questions[i]);
    if (passed)
        search->find->url = base;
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

static bool recognise(struct search *search, const struct recogniser *recogniser, const char *path)
{
    if (is_among_pages(recogniser, path))
        return false;
    bool found = answers_as(search, recogniser, path, "");

    for (size_t i = 0; !found && i < COUNT_OF(recogniser->homes) && recogniser->homes[i]; i++)
        found = answers_as(search, recogniser, path, recogniser->homes[i]);
    return found;
}

static bool try_paths(struct search *search)
{
    char *path = xstrdup(search->find->address.path);
    bool found;

    search->is_over = false;
    while (!(found = search->try_at(search, path)) && *path)
        *strrchr(path, '/') = '\0';
    free(path);
    return found;
}

static bool try_scheme(struct search *search, const char *scheme)
{
    free(search->origin);
    search->origin = origin_of(scheme, &search->find->address);
    text_replace(&search->moved_to, NULL);
    if (try_paths(search))
        return true;
    if (!search->moved_to)
        return false;
    text_replace(&search->origin, search->moved_to);
    error_write(&search->why, "it redirects a second time");
    return try_paths(search);
}

static void explain(const struct search *search, const char *wanted, struct error *error)
{
    if (search->is_untrusted)
        error_write(error,
                    "%s; add its authority to the system's certificates, or run `aj-gateway init` "
                    "without addresses and set ca_file",
                    search->why.text);
    else if (search->other_host)
        error_write(error, "it redirects to another host, %s; if that is right, give that address",
                    search->other_host);
    else if (search->is_over && (!search->was_answered || search->find->address.scheme ||
                                 search->foreground->interrupted))
        error_write(error, "cannot reach it: %s", search->why.text);
    else if (search->barrier)
        error_write(error,
                    "it answers HTTP %ld, and not as %s does; see what stands in front of it",
                    search->barrier, wanted);
    else
        error_write(error, "it does not answer as %s does; check the port and the path", wanted);
}

static bool search_for(struct search *search, const char *wanted, struct error *error)
{
    const char *scheme = search->find->address.scheme;
    bool found = try_scheme(search, scheme ? scheme : "https");

    /* A bad certificate must not end in secrets that are sent in the clear. */
    if (!found && !scheme && !search->is_untrusted && !search->foreground->interrupted)
        found = try_scheme(search, "http");
    if (!found)
        explain(search, wanted, error);
    free(search->origin);
    free(search->moved_to);
    free(search->other_host);
    return found;
}

static bool read_health(const struct http_answer *answer, json_object *health,
                        struct sighting *sighting)
{
    (void)sighting;
    return answer->status == 200 && json_member_string(health, "status");
}

static bool try_server(struct search *search, const char *path)
{
    static const struct recogniser server = {
        .questions = {{"/api/v1/health", .read = read_health}}};

    return recognise(search, &server, path);
}

bool search_for_server(struct foreground *foreground, struct find *find, struct error *error)
{
    struct search search = {.foreground = foreground, .find = find, .try_at = try_server};

    return search_for(&search, "an AlgoJudge Server", error);
}

static bool try_judges(struct search *search, const char *path)
{
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++) {
        if ((*adapter)->recogniser && recognise(search, (*adapter)->recogniser, path)) {
            search->find->adapter = *adapter;
            return true;
        }
    }
    return false;
}

bool search_for_judge(struct foreground *foreground, struct find *find, struct error *error)
{
    struct search search = {.foreground = foreground, .find = find, .try_at = try_judges};
    struct string_list names = {0};

    for (const struct adapter *const *adapter = adapters; *adapter; adapter++)
        if ((*adapter)->recogniser)
            string_list_add(&names, (*adapter)->name);
    char *list = string_list_join(&names, ", ");
    char *wanted = xasprintf("a judge that `init` knows (%s)", list);
    bool found = search_for(&search, wanted, error);

    free(wanted);
    free(list);
    string_list_clear(&names);
    return found;
}

void find_clear(struct find *find)
{
    address_clear(&find->address);
    sighting_clear(&find->sighting);
    free(find->url);
}
