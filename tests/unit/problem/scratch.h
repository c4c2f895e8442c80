/* A folder that lasts for one test, which gets its path as `*state`. */
#pragma once

#include "tests/unit/unit.h"

#include <libgen.h>

#include "protocol/base/file.h"

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_make, scratch_remove)

static inline int scratch_make(void **state)
{
    const char *parent = getenv("TMPDIR");
    struct error error;

    *state = file_make_unique_folder(parent ? parent : "/tmp", "aj-test", &error);
    return *state ? 0 : -1;
}

static inline int scratch_remove(void **state)
{
    struct error error;
    bool removed = file_remove_tree(*state, &error);

    free(*state);
    return removed ? 0 : -1;
}

/* Creates the folders in `name` too. */
static inline void scratch_write(const char *folder, const char *name, const char *text)
{
    char *path = xasprintf("%s/%s", folder, name);
    char *parent = xstrdup(path);
    struct error error;

    assert_true(file_make_folders(dirname(parent), &error));
    assert_true(file_write(path, text, strlen(text), &error));
    free(parent);
    free(path);
}

/* Both files of each test in a list such as "1a 1b". */
static inline void scratch_write_tests(const char *folder, const char *names)
{
    for (const char *name = names; *name; name += strspn(name, " ")) {
        int length = (int)strcspn(name, " ");
        char *input = xasprintf("tests/%.*s.in", length, name);
        char *output = xasprintf("tests/%.*s.out", length, name);

        scratch_write(folder, input, "");
        scratch_write(folder, output, "");
        free(input);
        free(output);
        name += length;
    }
}
