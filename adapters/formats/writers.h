/* A package in the formats of the judges that can host one. The writing blocks. */
#pragma once

#include "adapters/formats/hosting.h"

/* DMOJ: a problem's folder, which must be there and be empty. Anybody may read its files. */
struct hosted_name dmoj_problem_name(const struct hosted_package *package);
bool dmoj_problem_write(const struct hosted_package *package, const char *folder,
                        struct error *error);

/* DOMjudge: a problem's ZIP, at `folder`/problem.zip. It has one pair of limits, at which a run is
 * stopped. */
struct domjudge_problem {
    const char *contest; /* names are unique over all contests */
    int64_t time_ms, memory_mib;
};

struct hosted_name domjudge_problem_name(const struct hosted_package *package,
                                         const struct domjudge_problem *problem);
bool domjudge_problem_write(const struct hosted_package *package,
                            const struct domjudge_problem *problem, const char *title,
                            const char *folder, struct error *error);
