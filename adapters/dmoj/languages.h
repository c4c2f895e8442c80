/* AlgoJudge's languages as DMOJ's executors. */
#pragma once

#include <stddef.h>

struct dmoj_language {
    const char *id;
    const char *executor;
};

extern const struct dmoj_language dmoj_languages[];
extern const size_t dmoj_language_count;

/* Anything but one of AlgoJudge's ids is taken to be an executor's key already. */
const char *dmoj_executor_for(const char *language);
