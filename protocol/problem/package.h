/* A problem package: its config.yml, with a job's `config` laid over it, and its tests. */
#pragma once

#include "protocol/base/json.h"
#include "protocol/problem/language.h"
#include "protocol/problem/run.h"

#define STANDARD_IO_TYPE "standard-io@1"
#define OUTPUT_ONLY_TYPE "output-only@1"
#define REMOTE_TYPE "standard-io@remote" /* no package: the tests are on a grader */

/* Limits beyond these are taken for mistakes, which also keeps sums of them from overflowing. */
#define PACKAGE_MAX_TIME_MS DAY_MS
#define PACKAGE_MAX_MEMORY_BYTES (1024 * GIB)

#define PACKAGE_MAX_CONFIG_BYTES MIB
#define PACKAGE_MAX_TESTS 10000

/* A member that is 0 was not stated, and is inherited. */
struct package_limits {
    int64_t time_ms;
    int64_t memory_bytes;
};

struct package_override {
    char *language; /* an id or a family */
    struct package_limits limits;
};

struct package_group {
    int64_t number;
    int64_t points;
    struct package_limits limits;
    int64_t declared_tests; /* -1 if the files alone say which tests there are */
    int line;               /* in config.yml; 0 if it comes from the job's config */
    size_t first_test;      /* an index into the package's tests */
    size_t test_count;
};

struct package_test {
    char *name;   /* 1a */
    size_t group; /* an index into the package's groups */

    /* The names in tests/, in whatever letter case they have; NULL for a file that is not there. */
    char *input_file;
    char *output_file;
};

/* A checker, an interactor or a model solution. */
struct package_program {
    char *source_path; /* absolute; NULL if the package has no such program */
    char *language;    /* as declared */
};

struct package {
    char *folder;
    struct package_limits limits;
    struct package_override *overrides; /* sorted by language */
    size_t override_count;
    struct string_list languages; /* ids or families; empty allows all */
    struct package_group *groups; /* in the configuration's order */
    size_t group_count;
    struct package_test *tests; /* in the order in which they are reported */
    size_t test_count;
    int64_t input_bytes; /* of all tests */
    struct package_program checker;
    struct package_program interactor;
    struct package_program *models;
    size_t model_count;
};

/* Reads an unpacked package, and blocks. `overlay` may be NULL. NULL means that it is refused. */
struct package *package_load(const char *folder, const char *problem_type, json_object *overlay,
                             struct error *error);
void package_free(struct package *package);

/* `extension` is "in" or "out". The file's own name may have capitals. The caller frees the path.
 */
char *package_test_path(const struct package *package, size_t test, const char *extension);

/* The program's path within the package. */
const char *package_program_name(const struct package *package,
                                 const struct package_program *program);

/* The limits before a group has its say. `language` may be NULL. */
struct run_limits package_language_limits(const struct package *package,
                                          const struct language *language);
struct run_limits package_test_limits(const struct package *package, size_t test,
                                      const struct language *language);
