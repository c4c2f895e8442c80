#include "protocol/problem/test_set.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/problem/package_config.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

struct census {
    struct package *package;
    json_object *group_places; /* from a group's number to its index */
    json_object *names;        /* from the name of each test so far to its index */
    struct error *error;
};

static const char *letters_of(const char *name)
{
    return name + strspn(name, DIGITS);
}

static bool add_test(struct census *census, const char *name, size_t group)
{
    struct package *package = census->package;

    if (package->test_count == PACKAGE_MAX_TESTS)
        return error_set(census->error, "there are too many tests; the limit is %d",
                         PACKAGE_MAX_TESTS);
    /* The room doubles whenever the count reaches a power of two, so no capacity is kept. */
    if ((package->test_count & (package->test_count - 1)) == 0)
        package->tests =
            xreallocarray(package->tests, package->test_count * 2 + 1, sizeof *package->tests);
    json_set_int(census->names, name, (int64_t)package->test_count);
    package->tests[package->test_count++] =
        (struct package_test){.name = xstrdup(name), .group = group};
    package->groups[group].test_count++;
    return true;
}

static bool add_group(struct census *census, size_t index)
{
    const struct package_group *group = &census->package->groups[index];
    char *number = xasprintf("%" PRId64, group->number);
    bool ok = true;

    json_set_int(census->group_places, number, (int64_t)index);
    for (int64_t i = 0; ok && i < group->declared_tests; i++) {
        char *name = xasprintf("%s%c", number, LETTERS[i]);

        ok = add_test(census, name, index);
        free(name);
    }
    free(number);
    return ok;
}

/* 01a is in group 1. */
static bool find_group(const struct census *census, const char *name, int64_t *index)
{
    char *number = xasprintf("%lld", strtoll(name, NULL, 10));
    bool found = json_member_int(census->group_places, number, index);

    free(number);
    return found;
}

static bool add_named_test(struct census *census, const char *name, const char *file_name)
{
    const char *letters = letters_of(name);
    int64_t index;

    if (strncmp(name, "._", strlen("._")) == 0)
        return error_set(census->error,
                         "tests/%s is no test, but what macOS keeps beside a file; remove every "
                         "file in tests/ whose name starts with \"._\"",
                         file_name);
    if (letters == name || !text_is_made_of(letters, LETTERS, SIZE_MAX))
        return error_set(census->error,
                         "tests/%s is not named like a test; use the group's number and then "
                         "letters, as in 1a.in",
                         file_name);
    if (!find_group(census, name, &index))
        return error_set(census->error,
                         "tests/%s is in group %.*s, which is not declared; add it to groups in "
                         "config.yml",
                         file_name, (int)(letters - name), name);

    const struct package_group *group = &census->package->groups[index];
    if (group->declared_tests >= 0)
        return error_set(census->error,
                         "tests/%s is not among the %" PRId64
                         " tests that its group declares; raise groups[].tests or remove the file",
                         file_name, group->declared_tests);
    return add_test(census, name, (size_t)index);
}

static bool attach_file(struct census *census, const char *name, bool is_input,
                        const char *file_name)
{
    int64_t index = (int64_t)census->package->test_count;

    if (!json_member_int(census->names, name, &index) && !add_named_test(census, name, file_name))
        return false;

    struct package_test *test = &census->package->tests[index];
    char **file = is_input ? &test->input_file : &test->output_file;
    if (*file)
        return error_set(census->error,
                         "tests/%s and tests/%s differ only in letter case; keep one of them",
                         *file, file_name);
    *file = xstrdup(file_name);
    return true;
}

/* The official Runner skips every name that ends in capitals. Of those, 1b.IN is meant as a test,
 * but NOTES.IN is not, and must not have the package refused. */
static bool is_meant_as_test(const char *file_name, const char *extension)
{
    int (*compare)(const char *, const char *) =
        isdigit((unsigned char)*file_name) ? strcasecmp : strcmp;

    return extension && extension != file_name &&
           (compare(extension, ".in") == 0 || compare(extension, ".out") == 0);
}

static bool add_file(struct census *census, const char *file_name)
{
    const char *extension = strrchr(file_name, '.');

    if (!is_meant_as_test(file_name, extension))
        return true;

    char *name = xstrndup(file_name, (size_t)(extension - file_name));
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    bool ok = attach_file(census, name, strcasecmp(extension, ".in") == 0, file_name);
    free(name);
    return ok;
}

static bool add_files(struct census *census)
{
    char *folder = xasprintf("%s/tests", census->package->folder);
    struct dirent **entries = NULL;
    /* Sorted, so that the same package always draws the same complaint. */
    int count = scandir(folder, &entries, NULL, alphasort);
    bool ok = true;

    if (count < 0 && errno != ENOENT && errno != ENOTDIR)
        ok = error_errno(census->error, "cannot read %s", folder);
    else if (count < 0 && census->package->test_count == 0)
        ok = error_set(census->error, "there is no folder tests/ at the root of the package; put "
                                      "the tests there, as 1a.in and 1a.out");
    for (int i = 0; i < count; i++) {
        ok = ok && add_file(census, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return ok;
}

static bool take_census(struct package *package, struct error *error)
{
    struct census census = {package, json_new_object(), json_new_object(), error};
    bool ok = true;

    for (size_t i = 0; ok && i < package->group_count; i++)
        ok = add_group(&census, i);
    ok = ok && add_files(&census);
    json_object_put(census.group_places);
    json_object_put(census.names);
    return ok;
}

/* A group without tests would give its points to everyone. */
static bool share_out(struct package *package, struct error *error)
{
    size_t next = 0;

    for (size_t i = 0; i < package->group_count; i++) {
        struct package_group *group = &package->groups[i];

        if (group->test_count == 0) {
            error_set(error,
                      "group %" PRId64 " has no tests; add tests/%" PRId64
                      "a.in or remove the group",
                      group->number, group->number);
            return package_config_blame(group->line, error);
        }
        group->first_test = next;
        next += group->test_count;
    }
    return true;
}

static int compare_tests(const void *a, const void *b)
{
    const struct package_test *first = a;
    const struct package_test *second = b;

    if (first->group != second->group)
        return first->group < second->group ? -1 : 1;
    int order = strcmp(letters_of(first->name), letters_of(second->name));
    return order ? order : strcmp(first->name, second->name);
}

static bool check_file(const struct package *package, size_t test, const char *extension,
                       struct error *error)
{
    char *path = package_test_path(package, test, extension);
    bool there = file_size(path) >= 0;

    free(path);
    return there || error_set(error, "the file tests/%s.%s is missing; add it or remove the test",
                              package->tests[test].name, extension);
}

bool test_set_read(struct package *package, struct error *error)
{
    if (!take_census(package, error) || !share_out(package, error))
        return false;
    qsort(package->tests, package->test_count, sizeof *package->tests, compare_tests);

    for (size_t i = 0; !package->interactor.source_path && i < package->test_count; i++)
        if (!check_file(package, i, "in", error) ||
            !(package->checker.source_path || check_file(package, i, "out", error)))
            return false;
    return true;
}
