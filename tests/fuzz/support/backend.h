/* Drives a whole adapter against the fake judge. The input's first part starts with the name of a
 * backend in backend.c, and the other parts are the judge's script. */
#pragma once

#include "gateway/config/config.h"
#include "tests/fuzz/support/fuzz.h"

struct bench {
    const struct backend_config *config;
    struct judge *backend; /* it has passed its probe */
    const char *heading;   /* the first part */
    const char *folder;    /* empty */
    const char *source_path;
};

/* False if the input names no backend of that kind, the probe fails or `use` is false. */
bool backend_fuzz(struct input input, enum adapter_kind kind,
                  bool (*use)(const struct bench *bench));

/* Every call is given backend_ended() and a NULL context, and then goes to backend_await(). */
outcome_fn backend_ended;
enum outcome backend_await(const struct call *call);
