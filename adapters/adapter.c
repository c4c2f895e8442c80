#include "adapters/adapter.h"

#include <strings.h>

extern const struct adapter command_adapter;
extern const struct adapter dmoj_adapter;
extern const struct adapter domjudge_adapter;
extern const struct adapter ejudge_adapter;
extern const struct adapter go_judge_adapter;
extern const struct adapter jobe_adapter;
extern const struct adapter judge0_adapter;
extern const struct adapter qingdao_adapter;
extern const struct adapter uva_adapter;

const struct adapter *const adapters[] = {
    &command_adapter, &dmoj_adapter,   &domjudge_adapter, &ejudge_adapter, &go_judge_adapter,
    &jobe_adapter,    &judge0_adapter, &qingdao_adapter,  &uva_adapter,    NULL,
};

const struct adapter *adapter_find(const char *name)
{
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++)
        if (name && strcasecmp((*adapter)->name, name) == 0)
            return *adapter;
    return NULL;
}

const char *outcome_verb(enum outcome outcome)
{
    static const char *const verbs[] = {[OUTCOME_DONE] = "is done",
                                        [OUTCOME_BUSY] = "is busy",
                                        [OUTCOME_FAILED] = "failed",
                                        [OUTCOME_UNFIT] = "is unfit"};

    return verbs[outcome];
}

bool adapter_warns(const struct adapter *adapter, const void *options, struct error *warning)
{
    const struct setting_error *fault = adapter->warn ? adapter->warn(options) : NULL;

    if (fault)
        error_write(warning, "%s %s; %s", fault->key, fault->message, fault->remedy);
    return fault;
}

bool judge_offers(const struct judge *judge, const struct backend_language *language)
{
    return !judge->calls->offers || judge->calls->offers(judge, language);
}

const char *judge_compiler(const struct judge *judge, const struct backend_language *language)
{
    const char *name = judge->calls->compiler ? judge->calls->compiler(judge, language) : NULL;

    return name ? name : "";
}

bool judge_stores_submissions(const struct judge *judge)
{
    return judge->calls->prepare != NULL;
}

bool judge_dials_in(const struct judge *judge)
{
    return judge->calls->capacity != NULL;
}

void judge_keep_quiet(struct judge *judge, int64_t ms)
{
    int64_t until = clock_steady_ms() + ms;

    if (ms > 0 && until > judge->quiet_until)
        judge->quiet_until = until;
}

int64_t judge_quiet_ms(const struct judge *judge)
{
    int64_t left_ms = judge->quiet_until ? judge->quiet_until - clock_steady_ms() : 0;

    return left_ms > 0 ? left_ms : 0;
}
