/* From a foreign problem to a package that loads, and that its own solutions have proved. */
#pragma once

#include "gateway/cli/import/proof.h"

/* For a problem that states none. */
#define DEFAULT_IMPORT_LIMITS ((struct package_limits){2 * SECOND_MS, 256 * MIB})

/* Its files are in the problem's scratch folder. */
struct packaging {
    struct conversion conversion;
    const char *zip;
    const char *folder; /* unpacked; with `rows`, as it was before any time limit was measured */
    const char *unverified; /* why no solution has proved it; NULL if one has */
};

/* A fault refuses the problem. `prover` may be NULL. `rows` gets the solutions; without it, none
 * is judged but to measure a missing time limit. */
struct packaging packaging_make(struct foreign_problem *problem, struct package_limits defaults,
                                const struct prover *prover, json_object *rows);
