#include "adapters/domjudge/domjudge.h"

#include <string.h>

#include "adapters/domjudge/api.h"
#include "adapters/domjudge/languages.h"
#include "protocol/problem/package.h"

void domjudge_site_clear(struct domjudge_site *site)
{
    free(site->team_id);
    free(site->team_name);
    json_object_put(site->languages);
    json_object_put(site->problems);
    string_list_clear(&site->advice);
    *site = (struct domjudge_site){0};
}

static bool domjudge_offers(const struct judge *judge, const struct backend_language *language)
{
    const struct domjudge_site *site = &((const struct domjudge *)judge)->site;

    return !site->languages || domjudge_choose_language(site, language->id, language->judge_id);
}

static void domjudge_advise(const struct judge *judge, struct string_list *advice)
{
    string_list_add_all(advice, &((const struct domjudge *)judge)->site.advice);
}

static void domjudge_close(struct judge *judge)
{
    domjudge_site_clear(&((struct domjudge *)judge)->site);
    free(judge);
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

    *domjudge = (struct domjudge){.judge = {.calls = &calls,
                                            .poll_interval_ms = options->poll_interval_ms,
                                            .takes_turns = true},
                                  .setup = setup,
                                  .options = options};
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
