#include "gateway/config/judging.h"

#include "gateway/config/settings.h"

static const struct setting settings[] = {
    {"policy", SETTING_BOOLEAN, MEMBER(judging_config, policy), .fallback = "true"},
    {"retries", SETTING_INTEGER, MEMBER(judging_config, retries), .fallback = "3", .max = 100},
    {"spread", SETTING_BOOLEAN, MEMBER(judging_config, spread), .fallback = "true"},
    {"output_only", SETTING_BOOLEAN, MEMBER(judging_config, output_only)},
    {"trials", SETTING_BOOLEAN, MEMBER(judging_config, trials)},
    {0},
};

static bool runs_solutions(const struct config *config)
{
    for (size_t i = 0; i < config->backend_count; i++)
        if (config->backends[i].kind == ADAPTER_EXECUTOR && !config->backends[i].checkers_only)
            return true;
    return false;
}

static void settle_output_only(const struct entry *entry, struct config *config)
{
    bool listed = false;

    for (size_t i = 0; i < config->backend_count; i++)
        listed |= config->backends[i].lists_output_only;
    if (!entry_is_given(entry))
        config->judging.output_only = listed || runs_solutions(config);
    else if (listed && !config->judging.output_only)
        entry_report(entry, "remove this key, or the type from the executor's problem_types",
                     "is not true, but an executor lists that type");
}

static void settle_trials(const struct entry *entry, struct config *config)
{
    if (!entry_is_given(entry))
        config->judging.trials = runs_solutions(config) && !config->runner.external;
    else if (config->judging.trials && config->runner.external)
        entry_report(entry, "remove this key, or runner.external",
                     "is true, but the Server gives no trials to an external Runner");
}

void judging_config_read(const struct entry *section, struct config *config)
{
    struct entry output_only = entry_member(section, "output_only");
    struct entry trials = entry_member(section, "trials");

    if (!settings_read_section(section, settings, &config->judging))
        return;
    settle_output_only(&output_only, config);
    settle_trials(&trials, config);
}
