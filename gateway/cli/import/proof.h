/* Judges a problem's own solutions on the pool, and holds each to its label. */
#pragma once

#include "adapters/formats/convert.h"
#include "gateway/cli/waiter.h"
#include "gateway/pool/pool.h"

struct prover {
    struct waiter *waiter;
    struct pool *pool;
};

/* A converted problem, as the prover judges on it. */
struct proof {
    const struct prover *prover; /* NULL without an executor */
    const struct conversion *conversion;
    const char *folder; /* the unpacked package; the problem's own time limit overrides its */
    const char *builds_folder;
    bool measures;

    json_object *rows; /* gets {file, expected, verdict, score, agrees, note} for each solution */
    bool is_proved; /* by an accepted solution, or one that has earned the points stated for it */
    int64_t slowest_ms; /* of their runs; 0 before any */
};

/* Gives the checker another language of its family, if the pool has only that. */
void prover_choose_checker_language(const struct prover *prover, struct conversion *conversion);

/* Why the pool cannot judge any solution of this problem; NULL if it can. */
const char *proof_obstacle(const struct proof *proof);

/* Adds the solution's row. If it does not do as labelled, the problem is refused. */
void proof_judge(struct proof *proof, const struct foreign_solution *solution);
