#include "adapters/judge0/judge0.h"

#include "adapters/judge0/api.h"
#include "adapters/judge0/languages.h"

static bool judge0_offers(const struct judge *judge, const struct backend_language *wanted)
{
    json_object *languages = ((const struct judge0 *)judge)->offer.languages;

    return languages ? judge0_choose_language(languages, wanted) != 0 : judge0_could_have(wanted);
}

static void judge0_advise(const struct judge *judge, struct string_list *advice)
{
    if (!((const struct judge0 *)judge)->offer.deletes)
        string_list_add(advice, JUDGE0_KEEPS_TESTS);
}

static void judge0_close(struct judge *judge)
{
    struct judge0 *judge0 = (struct judge0 *)judge;

    json_object_put(judge0->offer.languages);
    string_list_clear(&judge0->leftovers);
    endpoint_clear(&judge0->endpoint);
    free(judge0);
}

static struct judge *judge0_open(const struct judge_setup *setup)
{
    static const struct judge_calls calls = {.close = judge0_close,
                                             .probe = judge0_probe,
                                             .offers = judge0_offers,
                                             .execute = judge0_execute,
                                             .advise = judge0_advise};
    struct judge0 *judge0 = xcalloc(1, sizeof *judge0);

    *judge0 =
        (struct judge0){.judge = {.calls = &calls, .keeps_builds = true, .runs_checkers = true},
                        .setup = setup,
                        .options = setup->options};
    judge0_open_endpoint(judge0);
    return &judge0->judge;
}

static enum adapter_kind judge0_kind(const void *options)
{
    (void)options;
    return ADAPTER_EXECUTOR;
}

#define OPTION(member) .offset = offsetof(struct judge0_options, member)

static const struct setting settings[] = {
    {"url", SETTING_URL, OPTION(url), .required = true},
    {"auth_token", SETTING_SECRET, OPTION(auth_token)},
    {"auth_token_header", SETTING_TEXT, OPTION(auth_token_header), .fallback = "X-Auth-Token"},
    {"auth_user", SETTING_SECRET, OPTION(auth_user)},
    {"auth_user_header", SETTING_TEXT, OPTION(auth_user_header), .fallback = "X-Auth-User"},
    {"poll_interval", SETTING_DURATION, OPTION(poll_interval_ms), .fallback = "250ms", .min = 10,
     .max = 5 * SECOND_MS},
    {"max_wait", SETTING_DURATION, OPTION(max_wait_ms), .fallback = "30s", .min = 1,
     .max = HOUR_MS},
    {"ca_file", SETTING_FILE, OPTION(ca_file)},
    {"proxy", SETTING_TEXT, OPTION(proxy)},
    {0},
};

const struct adapter judge0_adapter = {.name = "judge0",
                                       .settings = settings,
                                       .options_size = sizeof(struct judge0_options),
                                       .kind = judge0_kind,
                                       .open = judge0_open,
                                       .recogniser = &judge0_recogniser};
