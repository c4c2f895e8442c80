/* A problem package: its config.yml, with a job's `config` laid over it, and its tests. */
#pragma once

#include "protocol/base/json.h"
#include "protocol/problem/language.h"
#include "protocol/problem/run.h"

#define STANDARD_IO_TYPE "standard-io@1"

struct package_test {
    char *name;   /* 1a */
    size_t group; /* an index into the package's groups */
};

struct package {
    char *folder;
    struct package_test *tests; /* in the order in which they are reported */
    size_t test_count;
    bool has_checker;
    bool has_interactor;
};

/* Reads an unpacked package, and blocks. `overlay` may be NULL. NULL means that it is refused. */
struct package *package_load(const char *folder, const char *problem_type, json_object *overlay,
                             struct error *error);
void package_free(struct package *package);

/* `extension` is "in" or "out". The caller frees the path. */
char *package_test_path(const struct package *package, size_t test, const char *extension);

struct run_limits package_test_limits(const struct package *package, size_t test,
                                      const struct language *language);
