#include "adapters/shared/later.h"

#include "adapters/shared/chain.h"

struct later {
    struct chain chain;
    enum outcome outcome;
    char *why;
};

static void later_clear(void *context)
{
    free(((struct later *)context)->why);
}

static void tell(void *context)
{
    struct later *later = context;

    chain_end(&later->chain, later->outcome, later->why);
}

struct call *outcome_later(struct loop *loop, enum outcome outcome, const char *why,
                           outcome_fn *done, void *context)
{
    struct later *later = chain_new(sizeof *later, NULL, loop, done, context);

    later->chain.clear = later_clear;
    later->outcome = outcome;
    later->why = xstrdup(why);
    chain_begin(&later->chain, tell);
    return &later->chain.call;
}
