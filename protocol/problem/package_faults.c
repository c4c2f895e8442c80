#include "protocol/problem/package_faults.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"

/* Starting a program takes about this much. */
#define LEAST_TIME_MS 10
#define LEAST_MEMORY_BYTES (2 * MIB)

#define SOURCE_PATTERN ".@(c|cc|cpp|cxx|py|java|pas|go|rs)"
#define CHECKER_PATTERN \
    "?(*/)@(check|checker|*chk|interactor|checker/*|interactor/*)" SOURCE_PATTERN

static void check_limits(const struct package_limits *limits, const char *place,
                         struct string_list *faults)
{
    if (limits->time_ms && limits->time_ms < LEAST_TIME_MS)
        string_list_printf(faults,
                           "%s.timeMs is %" PRId64
                           ", a limit that no program can be sure to meet; it "
                           "is in milliseconds, so write %" PRId64 " for %" PRId64 " s",
                           place, limits->time_ms, limits->time_ms * SECOND_MS, limits->time_ms);
    if (limits->memory_bytes && limits->memory_bytes < LEAST_MEMORY_BYTES)
        string_list_printf(faults,
                           "%s.memoryBytes is %" PRId64
                           ", a limit that no program can meet; it is in "
                           "bytes, so write 268435456 for 256 MiB",
                           place, limits->memory_bytes);
}

static void check_all_limits(const struct package *package, struct string_list *faults)
{
    struct error place;

    check_limits(&package->limits, "limits", faults);
    for (size_t i = 0; i < package->override_count; i++) {
        error_set(&place, "overrideLimits.%s", package->overrides[i].language);
        check_limits(&package->overrides[i].limits, place.text, faults);
    }
    for (size_t i = 0; i < package->group_count; i++) {
        error_set(&place, "group %" PRId64 ": limits", package->groups[i].number);
        check_limits(&package->groups[i].limits, place.text, faults);
    }
}

static bool is_model(const struct package *package, const char *name)
{
    for (size_t i = 0; i < package->model_count; i++)
        if (text_equal(package_program_name(package, &package->models[i]), name))
            return true;
    return false;
}

/* In the package's root, whose `folder` is empty, and in the folders that are there. */
static void find_checkers(const struct package *package, const char *folder,
                          struct string_list *faults)
{
    char *path = xasprintf("%s/%s", package->folder, folder);
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        char *name = xasprintf("%s%s%s", folder, *folder ? "/" : "", entries[i]->d_name);

        if (fnmatch(CHECKER_PATTERN, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0 &&
            !is_model(package, name))
            string_list_printf(
                faults,
                "%s is not declared, so outputs are compared token by token; add "
                "\"%s: {source: %s, language: ID}\" to config.yml, or remove the file",
                name, strcasestr(name, "interactor") ? "interactor" : "checker", name);
        else if (!*folder && *name != '.')
            find_checkers(package, name, faults);
        free(name);
        free(entries[i]);
    }
    free(entries);
    free(path);
}

void package_list_faults(const struct package *package, struct string_list *faults)
{
    check_all_limits(package, faults);
    if (!package->checker.source_path && !package->interactor.source_path)
        find_checkers(package, "", faults);
    for (size_t i = 0; i < package->model_count; i++)
        if (file_size(package->models[i].source_path) < 0)
            string_list_printf(
                faults, "the model solution %s is missing; add it, or mend its path in config.yml",
                package_program_name(package, &package->models[i]));
}
