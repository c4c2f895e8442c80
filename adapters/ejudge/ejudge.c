/* The adapter's settings and its table of calls, and how `init` recognises ejudge. */
#include "adapters/ejudge/ejudge.h"

#include "adapters/ejudge/api.h"
#include "adapters/ejudge/languages.h"
#include "adapters/recogniser.h"
#include "protocol/problem/package.h"

/* ejudge answers in JSON only if a key is offered, so it is offered an empty one to refuse. */
static bool read_refusal(const struct http_answer *answer, json_object *document,
                         struct recognition *recognition)
{
    (void)answer;
    (void)recognition;
    return json_has(document, "server_time") &&
           json_member_string(json_member(document, "error", json_type_object), "symbol");
}

static const struct recogniser ejudge_recogniser = {
    .pages = {"/cgi-bin/", "/ej/"},
    .questions = {{"/ej/api/v1/judge/contest-status-json?contest_id=1",
                   .header = "Authorization: Bearer AQAA", .read = read_refusal}},
    .keys_to_fill = {{"token", .what = "the token of an API key with the role judge"},
                     {"contest", .what = "the contest's number", .parameter = "contest_id"}},
};

static void ejudge_close(struct judge *judge)
{
    struct ejudge *ejudge = (struct ejudge *)judge;

    json_object_put(ejudge->contest);
    json_object_put(ejudge->languages);
    json_object_put(ejudge->problems);
    endpoint_clear(&ejudge->endpoint);
    free(ejudge);
}

static struct judge *ejudge_open(const struct judge_setup *setup)
{
    static const struct judge_calls calls = {.close = ejudge_close,
                                             .probe = ejudge_probe,
                                             .offers = ejudge_offers,
                                             .prepare = ejudge_find,
                                             .submit = ejudge_submit,
                                             .find = ejudge_find,
                                             .poll = ejudge_poll,
                                             .list_problems = ejudge_list_problems,
                                             .fetch_statement = ejudge_fetch_statement,
                                             .advise = ejudge_advise};
    const struct ejudge_options *options = setup->options;
    struct ejudge *ejudge = xcalloc(1, sizeof *ejudge);

    *ejudge =
        (struct ejudge){.judge = {.calls = &calls, .poll_interval_ms = options->poll_interval_ms},
                        .setup = setup,
                        .options = options};
    ejudge_open_endpoint(ejudge);
    return &ejudge->judge;
}

static enum adapter_kind ejudge_kind(const void *options)
{
    (void)options;
    return ADAPTER_GRADER;
}

#define OPTION(member) .offset = offsetof(struct ejudge_options, member)

static const struct setting settings[] = {
    {"url", SETTING_URL, OPTION(url), .required = true},
    {"token", SETTING_SECRET, OPTION(token), .required = true},
    {"contest", SETTING_INTEGER, OPTION(contest), .required = true, .min = 1, .max = 999999},
    {"poll_interval", SETTING_DURATION, OPTION(poll_interval_ms), .fallback = "1s", .min = 10,
     .max = 10 * MINUTE_MS},
    {"settle", SETTING_DURATION, OPTION(settle_ms), .fallback = "10s", .min = SECOND_MS,
     .max = 10 * MINUTE_MS},
    {"ca_file", SETTING_FILE, OPTION(ca_file)},
    {"proxy", SETTING_TEXT, OPTION(proxy)},
    {0},
};

const struct adapter ejudge_adapter = {.name = "ejudge",
                                       .settings = settings,
                                       .options_size = sizeof(struct ejudge_options),
                                       .problem_type = REMOTE_TYPE,
                                       .slots = 32,
                                       .kind = ejudge_kind,
                                       .open = ejudge_open,
                                       .recogniser = &ejudge_recogniser};
