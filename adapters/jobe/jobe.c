#include "adapters/jobe/jobe.h"

#include "adapters/jobe/api.h"
#include "adapters/jobe/languages.h"

static bool jobe_offers(const struct judge *judge, const struct backend_language *wanted)
{
    const struct survey *survey = &((const struct jobe *)judge)->survey;
    const struct language *language = jobe_choose_language(wanted);

    return language && (!survey->launcher || jobe_compiler(survey, language));
}

static void jobe_close(struct judge *judge)
{
    struct jobe *jobe = (struct jobe *)judge;

    jobe_survey_clear(&jobe->survey);
    endpoint_clear(&jobe->endpoint);
    free(jobe);
}

static struct judge *jobe_open(const struct judge_setup *setup)
{
    static const struct judge_calls calls = {
        .close = jobe_close, .probe = jobe_probe, .offers = jobe_offers, .execute = jobe_execute};
    struct jobe *jobe = xcalloc(1, sizeof *jobe);

    *jobe = (struct jobe){.judge = {.calls = &calls, .keeps_builds = true, .runs_checkers = true},
                          .setup = setup,
                          .options = setup->options};
    jobe_open_endpoint(jobe);
    return &jobe->judge;
}

static enum adapter_kind jobe_kind(const void *options)
{
    (void)options;
    return ADAPTER_EXECUTOR;
}

static const struct setting settings[] = {
    {"url", SETTING_URL, .required = true, .offset = offsetof(struct jobe_options, url)},
    {"api_key", SETTING_SECRET, .offset = offsetof(struct jobe_options, api_key)},
    {"ca_file", SETTING_FILE, .offset = offsetof(struct jobe_options, ca_file)},
    {"proxy", SETTING_TEXT, .offset = offsetof(struct jobe_options, proxy)},
    {0},
};

const struct adapter jobe_adapter = {.name = "jobe",
                                     .settings = settings,
                                     .options_size = sizeof(struct jobe_options),
                                     .kind = jobe_kind,
                                     .open = jobe_open,
                                     .recogniser = &jobe_recogniser};
