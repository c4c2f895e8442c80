#include "adapters/uva/uva.h"

#include <curl/curl.h>
#include <fnmatch.h>

#include "adapters/uva/order.h"

/* The site publishes no rate limit. This is what AlgoJudge's own Runner for it keeps to. */
#define PUBLIC_POLL_FLOOR_MS (20 * SECOND_MS)
#define SLOW_POLL_FACTOR 3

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

    http_cookies_free(uva->cookies);
    json_object_put(uva->pids);
    free(uva);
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
                        .cookies = http_cookies_new(),
                        .lockout = {.first_ms = 10 * MINUTE_MS, .ceiling_ms = 2 * HOUR_MS},
                        .user_id = options->user_id,
                        .pids = json_new_object()};
    if (!uva->slow_poll_interval_ms)
        uva->slow_poll_interval_ms = SLOW_POLL_FACTOR * options->poll_interval_ms;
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
