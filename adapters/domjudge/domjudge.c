/* The adapter's settings and its table of calls, the problems and statements for `export`, and how
 * `init` recognises DOMjudge. */
#include "adapters/domjudge/domjudge.h"

#include <string.h>
#include <sys/param.h>

#include "adapters/domjudge/api.h"
#include "adapters/domjudge/documents.h"
#include "adapters/formats/hosting.h"
#include "adapters/recogniser.h"
#include "protocol/problem/package.h"

struct domjudge_listing {
    struct domjudge_call call;
    struct catalog *catalog;
};

static void fill_catalog(void *context)
{
    struct domjudge_listing *listing = context;
    const struct domjudge_site *site = &listing->call.domjudge->site;

    json_object_object_foreach (site->problems, id, problem) {
        *catalog_add(listing->catalog) =
            (struct catalog_entry){.id = xstrdup(id),
                                   .name = xstrdup(json_member_string(problem, "name")),
                                   .time_ms = MAX(domjudge_member_ms(problem, "time_limit"), 0)};
    }
    domjudge_list_languages(site, &listing->catalog->languages);
    judge_call_end(&listing->call.base, OUTCOME_DONE, NULL);
}

static struct call *domjudge_list_problems(struct judge *judge, struct catalog *catalog,
                                           outcome_fn *done, void *context)
{
    struct domjudge_listing *listing =
        domjudge_call_new(sizeof *listing, judge, fill_catalog, done, context);

    listing->catalog = catalog;
    return &listing->call.base.call;
}

struct domjudge_download {
    struct domjudge_call call;
    struct statement *statement;
};

static bool save_pdf(const struct buffer *body, struct statement *statement, struct error *error)
{
    if (!memmem(buffer_text(body), MIN(body->length, KIB), "%PDF-", strlen("%PDF-")))
        return error_set(error, "the statement of %s is no PDF", statement->problem);
    statement->format = STATEMENT_PDF;
    return file_write(statement->path, body->data, body->length, error);
}

/* The API serves only PDFs, and those only from 8.2. */
static void on_statement_fetched(void *context, const struct domjudge_reply *reply)
{
    struct domjudge_download *download = context;
    struct error error;

    download->statement->format = STATEMENT_NONE;
    if (reply->answer->status == 404) {
        judge_call_end(&download->call.base, OUTCOME_DONE, NULL);
    } else if (!domjudge_end_on_failure(&download->call, reply)) {
        bool is_saved = save_pdf(&reply->answer->body, download->statement, &error);

        judge_call_end(&download->call.base, is_saved ? OUTCOME_DONE : OUTCOME_FAILED, error.text);
    }
}

static void request_statement(void *context)
{
    struct domjudge_download *download = context;
    struct domjudge_request request = {"/problems/", download->statement->problem, "/statement",
                                       .http.max_answer_bytes = STATEMENT_MAX_BYTES};

    domjudge_send(&download->call, request, on_statement_fetched);
}

static struct call *domjudge_fetch_statement(struct judge *judge, struct statement *statement,
                                             outcome_fn *done, void *context)
{
    struct domjudge_download *download =
        domjudge_call_new(sizeof *download, judge, request_statement, done, context);

    download->statement = statement;
    return &download->call.base.call;
}

/* DOMjudge names its version without a login, and most versions their languages too. */

static bool read_info(const struct http_answer *answer, json_object *info,
                      struct recognition *recognition)
{
    (void)recognition;
    return answer->status == 200 &&
           (json_has(info, "domjudge") || json_has(info, "domjudge_version"));
}

static bool read_languages(const struct http_answer *answer, json_object *list,
                           struct recognition *recognition)
{
    if (answer->status != 200 || !json_object_is_type(list, json_type_array))
        return true;

    struct domjudge_site site = {.languages = json_new_object()};

    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *language = json_object_array_get_idx(list, i);
        const char *id = json_member_string(language, "id");

        if (id)
            json_set(site.languages, id, json_object_get(language));
    }
    domjudge_list_languages(&site, &recognition->languages);
    domjudge_site_clear(&site);
    return true;
}

static const struct recogniser domjudge_recogniser = {
    .homes = {"/domjudge"},
    .questions = {{"/api/v4/info", .read = read_info},
                  {"/api/v4/languages", .read = read_languages}},
    .keys_to_fill = {{"username", .what = "the name of a team's account"},
                     {"password", .what = "that account's password"},
                     {"contest", .what = "the contest's id, as /api/v4/contests has it"}},
};

static bool domjudge_offers(const struct judge *judge, const struct backend_language *language)
{
    const struct domjudge_site *site = &((const struct domjudge *)judge)->site;

    return !site->languages || domjudge_choose_language(site, language->id, language->judge_id);
}

static void domjudge_advise(const struct judge *judge, struct string_list *advice)
{
    const struct domjudge_site *site = &((const struct domjudge *)judge)->site;

    for (size_t i = 0; i < site->obstacles.count; i++)
        string_list_printf(advice, "it cannot judge packages: %s", site->obstacles.items[i]);
    string_list_add_all(advice, &site->advice);
}

static void domjudge_close(struct judge *judge)
{
    struct domjudge *domjudge = (struct domjudge *)judge;

    domjudge_stop_sweep(domjudge);
    domjudge_site_clear(&domjudge->site);
    http_cookies_free(domjudge->pages.cookies);
    endpoint_clear(&domjudge->pages);
    endpoint_clear(&domjudge->endpoint);
    json_object_put(domjudge->digests);
    string_list_clear(&domjudge->uploading);
    free(domjudge);
}

static struct judge *domjudge_open(const struct judge_setup *setup)
{
    static const struct judge_calls calls = {.close = domjudge_close,
                                             .probe = domjudge_probe,
                                             .offers = domjudge_offers,
                                             .submit = domjudge_submit,
                                             .prepare = domjudge_prepare,
                                             .find = domjudge_find,
                                             .poll = domjudge_poll,
                                             .list_problems = domjudge_list_problems,
                                             .fetch_statement = domjudge_fetch_statement,
                                             .advise = domjudge_advise};
    const struct domjudge_options *options = setup->options;
    struct domjudge *domjudge = xcalloc(1, sizeof *domjudge);

    *domjudge = (struct domjudge){
        .judge = {.calls = &calls,
                  .poll_interval_ms = options->poll_interval_ms,
                  .takes_turns = true,
                  .scoring = setup->takes_packages ? SCORING_BY_GATEWAY : SCORING_OWN,
                  .hosts_packages = setup->takes_packages},
        .setup = setup,
        .options = options,
        .digests = json_new_object()};
    domjudge_open_endpoint(domjudge);
    return &domjudge->judge;
}

static enum adapter_kind domjudge_kind(const void *options)
{
    (void)options;
    return ADAPTER_GRADER;
}

static char *domjudge_account(const void *given)
{
    const struct domjudge_options *options = given;
    const char *site = strstr(options->url, "://");

    return xasprintf("%.*s\n%s\n%s", (int)domjudge_site_length(site), site, options->contest,
                     options->username);
}

#define OPTION(member) .offset = offsetof(struct domjudge_options, member)

static const struct setting settings[] = {
    {"url", SETTING_URL, OPTION(url), .required = true},
    {"username", SETTING_TEXT, OPTION(username), .required = true},
    {"password", SETTING_SECRET, OPTION(password), .required = true},
    {"contest", SETTING_TEXT, OPTION(contest), .required = true},
    {"poll_interval", SETTING_DURATION, OPTION(poll_interval_ms), .fallback = "2s", .min = 10,
     .max = 10 * MINUTE_MS},
    {HOSTING_KEEP_UNUSED, OPTION(keep_unused_ms)},
    {"ca_file", SETTING_FILE, OPTION(ca_file)},
    {"proxy", SETTING_TEXT, OPTION(proxy)},
    {0},
};

const struct adapter domjudge_adapter = {.name = "domjudge",
                                         .settings = settings,
                                         .options_size = sizeof(struct domjudge_options),
                                         .problem_type = REMOTE_TYPE,
                                         .slots = 16,
                                         .kind = domjudge_kind,
                                         .account = domjudge_account,
                                         .open = domjudge_open,
                                         .recogniser = &domjudge_recogniser};
