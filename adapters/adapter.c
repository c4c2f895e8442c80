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
    const struct objection *objection = adapter->warn ? adapter->warn(options) : NULL;

    if (objection)
        error_write(warning, "%s %s; %s", objection->key, objection->message, objection->remedy);
    return objection;
}
