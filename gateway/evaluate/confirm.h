/* Keeps a sick machine from costing a point: decides which lost tests count, and which are run
 * again. */
#pragma once

#include "gateway/evaluate/test_results.h"

/* A zeroed one has seen no run. */
struct confirmation {
    struct test_doubt *doubts; /* one for each test */
    bool has_overruled;        /* some loss of this job was not borne out */
    bool has_told_pool;        /* of that */
    bool is_build_checked;     /* these three are of a source that did not compile */
    int counted_builds;
    char *built_on;
    int refusals; /* by backends, to vouch */
};

enum confirmation_step {
    CONFIRMATION_DONE,
    CONFIRMATION_VOUCH,  /* `backend` must pass a check, for `loss` */
    CONFIRMATION_REPEAT, /* some tests are due; they should not go to `backend`, if that is set */
};

struct confirmation_need {
    enum confirmation_step step;
    const char *backend;
    struct loss loss;
    bool doubts_language;
    bool is_for_time; /* so the fastest backend is best */
};

/* For results in which every test has been run and judged, or the source was refused. One test is
 * repeated `max_repeats` times at most, apart from runs on backends that proved sick. */
struct confirmation_need confirmation_next(struct confirmation *confirmation,
                                           struct test_results *results, struct pool *pool,
                                           int64_t max_repeats);

/* The answer to CONFIRMATION_VOUCH. False if backends have refused so often that it is hopeless. */
bool confirmation_take_vouching(struct confirmation *confirmation, struct test_results *results,
                                const char *backend, bool is_given);

void confirmation_clear(struct confirmation *confirmation);
