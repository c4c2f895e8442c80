/* From what happened to a submission of `standard-io@1` to its verdict, score, log and details. */
#pragma once

#include "protocol/problem/checker.h"
#include "protocol/problem/compare.h"
#include "protocol/problem/outcome.h"
#include "protocol/problem/package.h"
#include "protocol/runner/result.h"

#define STANDARD_IO_SOURCE_BYTES (8 * MIB)

struct test_record {
    struct run_result run;
    struct comparison comparison; /* of what it wrote, however it ended */
    struct judgement judgement;   /* in its place, if the package has a checker or an interactor */
    bool is_skipped;              /* so the rest is empty */
};

/* True if the package does not allow the language, which has then decided `result`. */
bool standard_io_refuse_language(const struct package *package, const struct language *language,
                                 struct result *result);

/* That and the other checks that come before a build. True means that one of them has decided
 * `result`. */
bool standard_io_refuse(const struct package *package, const struct language *language,
                        const char *file_name, int64_t source_bytes, struct result *result);

/* `message` is from policy_check(). */
void standard_io_policy_violation(const struct package *package, const struct language *language,
                                  const char *message, struct result *result);

/* `build_log` is valid UTF-8, or NULL. */
void standard_io_compile_error(const struct package *package, const struct language *language,
                               const char *build_log, struct result *result);

/* `records` has one for each test of the package. */
void standard_io_score(const struct package *package, const struct language *language,
                       const char *build_log, const struct test_record *records,
                       struct result *result);

/* The same, from an outcome for each test. */
void standard_io_conclude(const struct package *package, const struct language *language,
                          const char *build_log, const struct test_outcome *outcomes,
                          struct result *result);

/* Of one test. It borrows the judgement's comment. */
struct test_outcome standard_io_outcome(const struct package *package,
                                        const struct language *language,
                                        const struct test_record *record,
                                        const struct run_limits *limits);
