#include "adapters/qingdao/qingdao.h"

#include "adapters/qingdao/api.h"
#include "protocol/base/json.h"

/* Whether the tools of an unofficial language are there shows in that language's own probe. */
static bool qingdao_offers(const struct judge *judge, const struct backend_language *wanted)
{
    json_object *compilers = ((const struct qingdao *)judge)->compilers;
    const struct language *language = wanted->language;

    if (language->unofficial)
        return language->build_line != NULL;
    return !compilers || json_has(compilers, language->id);
}

static void qingdao_close(struct judge *judge)
{
    struct qingdao *server = (struct qingdao *)judge;

    free(server->launcher);
    json_object_put(server->compilers);
    endpoint_clear(&server->endpoint);
    free(server);
}

static struct judge *qingdao_open(const struct judge_setup *setup)
{
    static const struct judge_calls calls = {.close = qingdao_close,
                                             .probe = qingdao_probe,
                                             .offers = qingdao_offers,
                                             .execute = qingdao_execute};
    struct qingdao *server = xcalloc(1, sizeof *server);

    /* No probe passes on a machine where one job could read another's files. */
    server->judge = (struct judge){.calls = &calls, .keeps_builds = true, .runs_checkers = true};
    server->loop = setup->loop;
    server->options = setup->options;
    server->needs_survey = true;
    qingdao_open_endpoint(server);
    return &server->judge;
}

static enum adapter_kind qingdao_kind(const void *options)
{
    (void)options;
    return ADAPTER_EXECUTOR;
}

#define OPTION(member) .offset = offsetof(struct qingdao_options, member)

static const struct setting settings[] = {
    {"url", SETTING_URL, .required = true, OPTION(url)},
    {"token", SETTING_SECRET, .required = true, OPTION(token)},
    {"ca_file", SETTING_FILE, OPTION(ca_file)},
    {"proxy", SETTING_TEXT, OPTION(proxy)},
    {0},
};

const struct adapter qingdao_adapter = {.name = "qingdao",
                                        .settings = settings,
                                        .options_size = sizeof(struct qingdao_options),
                                        .kind = qingdao_kind,
                                        .open = qingdao_open,
                                        .recogniser = &qingdao_recogniser};
