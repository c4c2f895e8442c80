#include "protocol/problem/output_only.h"

#include <ctype.h>
#include <dirent.h>
#include <string.h>

#include "protocol/base/file.h"
#include "protocol/problem/archive.h"
#include "protocol/problem/score.h"

static const struct archive_limits answer_limits = {
    .entries = 2000, .file_bytes = 64 * MIB, .total_bytes = 256 * MIB, .ratio = 200};

static const struct compilation no_compilation = {
    "WARNING", "nothing was compiled: this is an output-only problem"};

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Of 2a.out and 2A.OUT, the one that the official Runner reads is the first. */
static int lower_case_first(const struct dirent **a, const struct dirent **b)
{
    int order = strcasecmp((*a)->d_name, (*b)->d_name);

    return order ? order : strcmp((*b)->d_name, (*a)->d_name);
}

static char *in_lower_case(const char *name)
{
    char *lower = xstrdup(name);

    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

/* `answers` maps a file's name, in lower case, to its path. The first of a name counts, so
 * `folders` are left for the caller to go through afterwards. */
static bool list_folder(const char *folder, json_object *answers, struct string_list *folders,
                        struct error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_child, lower_case_first);

    if (count < 0)
        return error_errno(error, "cannot read %s", folder);
    for (int i = 0; i < count; i++) {
        char *path = xasprintf("%s/%s", folder, entries[i]->d_name);
        char *name = in_lower_case(entries[i]->d_name);

        if (file_size(path) < 0)
            string_list_add(folders, path);
        else if (!json_has(answers, name))
            json_set(answers, name, allocated(json_object_new_string(path)));
        free(name);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return true;
}

static enum unpacking take_archive(const char *path, const char *folder, json_object *answers,
                                   struct error *error)
{
    struct string_list folders = {0};
    int64_t unpacked_bytes;
    enum unpacking status = archive_unpack(path, folder, &answer_limits, &unpacked_bytes, error);

    if (status != UNPACKING_DONE) {
        error_prefix(error, "the submitted archive could not be opened");
        return status;
    }
    bool ok = list_folder(folder, answers, &folders, error);
    size_t one_down = folders.count;
    for (size_t i = 0; ok && i < one_down; i++)
        ok = list_folder(folders.items[i], answers, &folders, error);
    string_list_clear(&folders);
    return ok ? UNPACKING_DONE : UNPACKING_FAILED;
}

static bool take_single_file(const struct package *package, const char *path, const char *file_name,
                             json_object *answers, struct error *error)
{
    if (package->test_count > 1)
        return error_set(error,
                         "this problem has %zu tests, so the answers must come in a .zip file, "
                         "and %.255s is not one",
                         package->test_count, file_name);

    char *name = xasprintf("%s.out", package->tests[0].name);
    json_set(answers, name, allocated(json_object_new_string(path)));
    free(name);
    return true;
}

static bool mark(const struct package *package, size_t test, json_object *answers,
                 struct test_outcome *outcome, struct error *error)
{
    char *expected = package_test_path(package, test, "out");
    char *name = xasprintf("%s.out", package->tests[test].name);
    const char *given = json_member_string(answers, name);
    struct comparison comparison = {0};
    bool ok = !given || compare_files(given, expected, &comparison, error);

    *outcome = outcome_of_comparison(&comparison);
    if (!given)
        outcome->comment = "no answer was uploaded for this test";
    free(name);
    free(expected);
    return ok;
}

static bool is_archive(const char *file_name)
{
    const char *ending = strrchr(file_name, '.');

    return ending && strcasecmp(ending, ".zip") == 0;
}

bool output_only_judge(const struct package *package, const char *path, const char *file_name,
                       const char *folder, struct result *result, struct error *error)
{
    struct test_outcome *outcomes = xcalloc(package->test_count, sizeof *outcomes);
    json_object *answers = json_new_object();
    enum unpacking status = UNPACKING_DONE;

    if (is_archive(file_name))
        status = take_archive(path, folder, answers, error);
    else if (!take_single_file(package, path, file_name, answers, error))
        status = UNPACKING_REFUSED;
    for (size_t i = 0; status == UNPACKING_DONE && i < package->test_count; i++)
        if (!mark(package, i, answers, &outcomes[i], error))
            status = UNPACKING_FAILED;

    if (status == UNPACKING_DONE)
        details_conclude(package, NULL, no_compilation, outcomes, result);
    else if (status == UNPACKING_REFUSED)
        result_fail(result, "%s", error->text);
    json_object_put(answers);
    free(outcomes);
    return status != UNPACKING_FAILED;
}
