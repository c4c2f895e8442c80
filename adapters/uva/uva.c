/* The adapter's settings and its table of calls, its probe, and the problems for `export`.
 *
 * The probe submits nothing. It passes if uHunt knows the account and the site lets it sign in. */
#include "adapters/uva/uva.h"

#include <curl/curl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "adapters/uva/call.h"
#include "adapters/uva/problem_type.h"
#include "adapters/uva/uhunt.h"
#include "protocol/base/http.h"

#define LATEST_ROWS 20

/* With a wrong `user_id`, a stranger's rows would be searched. uHunt has no name for an account
 * without submissions, and does not know the e-mail address that one may sign in with. */
static bool check_owner(const struct uva *uva, const struct uva_listing *listing,
                        struct error *error)
{
    const char *username = uva->options->username;

    if (listing->count == 0 || !listing->username || strchr(username, '@') ||
        strcasecmp(listing->username, username) == 0)
        return true;
    return error_set(error, "account %" PRId64 " is %s, not %s; check `user_id`", uva->user_id,
                     listing->username, username);
}

static void on_latest_listed(struct uva_call *call, const struct http_answer *answer)
{
    struct uva *uva = call->uva;
    struct uva_listing listing;
    struct error error;
    bool ok =
        uva_read_listing(answer->document, &listing, &error) && check_owner(uva, &listing, &error);

    uva->unknown_verdict = 0;
    for (size_t i = 0; i < listing.count; i++)
        if (uva_progress(listing.rows[i].verdict) == UVA_UNKNOWN)
            uva->unknown_verdict = listing.rows[i].verdict;
    uva_listing_clear(&listing);
    if (ok)
        uva_sign_in(call, uva_done);
    else
        uva_fail(call, "%s", error.text);
}

static void ask_listing(struct uva_call *call)
{
    uva_request_api(call, on_latest_listed, "subs-user-last/%" PRId64 "/%d", call->uva->user_id,
                    LATEST_ROWS);
}

static void on_user_id_fetched(struct uva_call *call, const struct http_answer *answer)
{
    struct error error;
    int64_t id;

    if (!uva_read_user_id(&answer->body, &id, &error)) {
        uva_fail(call, "%s", error.text);
    } else if (!id) {
        uva_fail(call, "uHunt does not know the account %s; check `username`, or give `user_id`",
                 call->uva->options->username);
    } else {
        call->uva->user_id = id;
        ask_listing(call);
    }
}

static void ask_user_id(struct uva_call *call)
{
    char *name = http_escape(call->uva->options->username);

    uva_request_api(call, on_user_id_fetched, "uname2uid/%s", name);
    free(name);
}

static struct call *uva_probe(struct judge *judge, outcome_fn *done, void *context)
{
    struct uva *uva = (struct uva *)judge;
    struct uva_call *call =
        uva_call_new(judge, uva->user_id ? ask_listing : ask_user_id, done, context);

    call->rest_ms = uva->slow_poll_interval_ms;
    return &call->base.call;
}

static void uva_advise(const struct judge *judge, struct string_list *advice)
{
    const struct uva *uva = (const struct uva *)judge;

    if (uva->unknown_verdict)
        string_list_printf(advice,
                           "uHunt gives a recent submission the unknown verdict %" PRId64
                           ", and such a job fails at its timeout; look at it on the site",
                           uva->unknown_verdict);
}

/* The archive's problems and their statements, for `export`. */

#define PROBLEMS_IN_A_VOLUME 100
#define PDF_SIGNATURE "%PDF-"

static void on_problems_listed(struct uva_call *call, const struct http_answer *answer)
{
    struct error error;

    if (!uva_read_problems(answer->document, call->catalog, &error)) {
        uva_fail(call, "%s", error.text);
        return;
    }
    uva_add_languages(&call->catalog->languages);
    uva_done(call);
}

static void ask_problems(struct uva_call *call)
{
    uva_request_api(call, on_problems_listed, "p");
}

static struct call *uva_list_problems(struct judge *judge, struct catalog *catalog,
                                      outcome_fn *done, void *context)
{
    struct uva_call *call = uva_call_new(judge, ask_problems, done, context);

    call->catalog = catalog;
    return &call->base.call;
}

static void on_statement_fetched(struct uva_call *call, const struct http_answer *answer)
{
    struct statement *statement = call->statement;
    const struct buffer *body = &answer->body;
    struct error error;

    /* There are thousands, so they are asked for no faster than submissions are sent. */
    judge_keep_quiet(call->base.judge, call->uva->options->submit_interval_ms);
    statement->format = STATEMENT_NONE;
    if (answer->status == 404) {
        uva_done(call);
    } else if (!http_answered(answer, 200)) {
        uva_refused(call, answer);
    } else if (strncmp(buffer_text(body), PDF_SIGNATURE, strlen(PDF_SIGNATURE)) != 0) {
        uva_fail(call, "the statement of problem %s is not a PDF", statement->problem);
    } else if (!file_write(statement->path, body->data, body->length, &error)) {
        uva_end(call, OUTCOME_FAILED, "%s", error.text);
    } else {
        statement->format = STATEMENT_PDF;
        uva_done(call);
    }
}

static void ask_statement(struct uva_call *call)
{
    long long number = strtoll(call->statement->problem, NULL, 10);
    char *path = xasprintf("/external/%lld/%lld.pdf", number / PROBLEMS_IN_A_VOLUME, number);

    uva_request_page(call, path, (struct http_request){.max_answer_bytes = STATEMENT_MAX_BYTES},
                     on_statement_fetched);
    free(path);
}

static struct call *uva_fetch_statement(struct judge *judge, struct statement *statement,
                                        outcome_fn *done, void *context)
{
    struct uva_call *call = uva_call_new(judge, ask_statement, done, context);

    call->statement = statement;
    return &call->base.call;
}

/* The site publishes no rate limit. This is what AlgoJudge's own Runner for it keeps to. */
#define PUBLIC_POLL_FLOOR_MS (20 * SECOND_MS)
#define SLOW_POLL_FACTOR 3

#define PAGE_BYTES MIB /* a page is scanned on the loop */
#define UHUNT_BYTES (4 * MIB)

static bool is_public(const char *url)
{
    static const char *const hosts[] = {"onlinejudge.org?(.)", "*.onlinejudge.org?(.)",
                                        "uhunt.felix-halim.net?(.)"};
    CURLU *parsed = allocated(curl_url());
    char *host = NULL;
    bool found = false;

    curl_url_set(parsed, CURLUPART_URL, url, 0);
    curl_url_get(parsed, CURLUPART_HOST, &host, 0);
    for (size_t i = 0; host && i < COUNT_OF(hosts); i++)
        found |= fnmatch(hosts[i], host, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
    curl_free(host);
    curl_url_cleanup(parsed);
    return found;
}

static const struct setting_error *uva_check(const void *given)
{
    static const struct setting_error private_site = {
        "url", "is not the public site, but api_url is the public uHunt",
        "set api_url to the uHunt of that site, or remove url"};
    static const struct setting_error private_api = {
        "api_url", "is not the public uHunt, but url is the public site",
        "set url to the site of that uHunt, or remove api_url"};
    static const struct setting_error too_often = {
        "poll_interval", "is too short for the public site", "give 20s or more"};
    static const struct setting_error not_slower = {
        "slow_poll_interval", "is shorter than poll_interval",
        "give at least poll_interval, or remove the key"};
    const struct uva_options *options = given;
    bool public_site = is_public(options->url);

    if (public_site != is_public(options->api_url))
        return public_site ? &private_api : &private_site;
    if (public_site && options->poll_interval_ms < PUBLIC_POLL_FLOOR_MS)
        return &too_often;
    if (options->slow_poll_interval_ms &&
        options->slow_poll_interval_ms < options->poll_interval_ms)
        return &not_slower;
    return NULL;
}

static char *uva_account(const void *given)
{
    const struct uva_options *options = given;

    return xasprintf("%s\n%s", is_public(options->url) ? "" : options->url, options->username);
}

static bool uva_offers(const struct judge *judge, const struct backend_language *language)
{
    (void)judge;
    return uva_listed_language(language) != 0;
}

static void uva_close(struct judge *judge)
{
    struct uva *uva = (struct uva *)judge;

    http_cookies_free(uva->site.cookies);
    endpoint_clear(&uva->site);
    endpoint_clear(&uva->uhunt);
    json_object_put(uva->pids);
    free(uva);
}

/* No body is quoted, since a page may repeat the password that it was sent. */
static void open_endpoints(struct uva *uva)
{
    const struct uva_options *options = uva->options;

    uva->site = uva->uhunt = (struct endpoint){.judge = &uva->judge,
                                               .loop = uva->setup->loop,
                                               .route = {options->ca_file, options->proxy},
                                               .timeout_ms = TURN_SUBMIT_MS,
                                               .hides_bodies = true};
    uva->site.url = xstrdup(options->url);
    uva->site.cookies = http_cookies_new();
    uva->site.max_answer_bytes = PAGE_BYTES;
    uva->uhunt.url = xasprintf("%s/api/", options->api_url);
    uva->uhunt.max_answer_bytes = UHUNT_BYTES;
}

static struct judge *uva_open(const struct judge_setup *setup)
{
    static const struct judge_calls calls = {.close = uva_close,
                                             .probe = uva_probe,
                                             .offers = uva_offers,
                                             .prepare = uva_prepare,
                                             .submit = uva_submit,
                                             .find = uva_find,
                                             .poll = uva_poll,
                                             .list_problems = uva_list_problems,
                                             .fetch_statement = uva_fetch_statement,
                                             .advise = uva_advise};
    const struct uva_options *options = setup->options;
    struct uva *uva = xcalloc(1, sizeof *uva);

    *uva = (struct uva){.judge = {.calls = &calls,
                                  .poll_interval_ms = options->poll_interval_ms,
                                  .submit_interval_ms = options->submit_interval_ms,
                                  .takes_turns = true},
                        .setup = setup,
                        .options = options,
                        .slow_poll_interval_ms = options->slow_poll_interval_ms,
                        .lockout = {.first_ms = 10 * MINUTE_MS, .ceiling_ms = 2 * HOUR_MS},
                        .user_id = options->user_id,
                        .pids = json_new_object()};
    if (!uva->slow_poll_interval_ms)
        uva->slow_poll_interval_ms = SLOW_POLL_FACTOR * options->poll_interval_ms;
    open_endpoints(uva);
    return &uva->judge;
}

static enum adapter_kind uva_kind(const void *options)
{
    (void)options;
    return ADAPTER_GRADER;
}

#define OPTION(member) .offset = offsetof(struct uva_options, member)

static const struct setting settings[] = {
    {"url", SETTING_URL, OPTION(url), .fallback = "https://onlinejudge.org"},
    {"api_url", SETTING_URL, OPTION(api_url), .fallback = "https://uhunt.onlinejudge.org"},
    {"username", SETTING_TEXT, OPTION(username), .required = true},
    {"password", SETTING_SECRET, OPTION(password), .required = true},
    {"user_id", SETTING_INTEGER, OPTION(user_id), .min = 1},
    {"poll_interval", SETTING_DURATION, OPTION(poll_interval_ms), .fallback = "20s", .min = 10,
     .max = HOUR_MS},
    {"slow_poll_interval", SETTING_DURATION, OPTION(slow_poll_interval_ms), .min = 10,
     .max = HOUR_MS},
    {"slow_poll_after", SETTING_DURATION, OPTION(slow_poll_after_ms), .fallback = "2m",
     .max = DAY_MS},
    {"submit_interval", SETTING_DURATION, OPTION(submit_interval_ms), .fallback = "1s",
     .max = HOUR_MS},
    {"ca_file", SETTING_FILE, OPTION(ca_file)},
    {"proxy", SETTING_TEXT, OPTION(proxy)},
    {0},
};

const struct adapter uva_adapter = {.name = "uva",
                                    .settings = settings,
                                    .options_size = sizeof(struct uva_options),
                                    .problem_type = UVA_TYPE,
                                    .slots = 100,
                                    .timeout_ms = 15 * MINUTE_MS,
                                    .is_external = true,
                                    .kind = uva_kind,
                                    .check = uva_check,
                                    .account = uva_account,
                                    .open = uva_open};
