#include "adapters/go_judge/go_judge.h"

#include "adapters/go_judge/api.h"
#include "adapters/go_judge/janitor.h"
#include "adapters/shared/toolchain.h"

static bool go_judge_offers(const struct judge *judge, const struct backend_language *wanted)
{
    return toolchain_offers(((const struct go_judge *)judge)->compilers, wanted->language);
}

static void go_judge_close(struct judge *judge)
{
    struct go_judge *service = (struct go_judge *)judge;

    janitor_free(service->janitor);
    json_object_put(service->compilers);
    endpoint_clear(&service->endpoint);
    free(service);
}

static struct judge *go_judge_open(const struct judge_setup *setup)
{
    static const struct judge_calls calls = {.close = go_judge_close,
                                             .probe = go_judge_probe,
                                             .offers = go_judge_offers,
                                             .execute = go_judge_execute};
    struct go_judge *service = xcalloc(1, sizeof *service);

    service->judge = (struct judge){
        .calls = &calls, .keeps_builds = true, .runs_checkers = true, .joins_programs = true};
    service->setup = setup;
    service->options = setup->options;
    service->janitor = janitor_new(service);
    go_judge_open_endpoint(service);
    return &service->judge;
}

static enum adapter_kind go_judge_kind(const void *options)
{
    (void)options;
    return ADAPTER_EXECUTOR;
}

static const struct setting settings[] = {
    {"url", SETTING_URL, .required = true, .offset = offsetof(struct go_judge_options, url)},
    {"token", SETTING_SECRET, .offset = offsetof(struct go_judge_options, token)},
    {"ca_file", SETTING_FILE, .offset = offsetof(struct go_judge_options, ca_file)},
    {"proxy", SETTING_TEXT, .offset = offsetof(struct go_judge_options, proxy)},
    {0},
};

const struct adapter go_judge_adapter = {.name = "go-judge",
                                         .settings = settings,
                                         .options_size = sizeof(struct go_judge_options),
                                         .kind = go_judge_kind,
                                         .open = go_judge_open,
                                         .recogniser = &go_judge_recogniser};
