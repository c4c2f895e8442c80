#include "protocol/problem/standard_io.h"

#include <inttypes.h>
#include <string.h>

#include "protocol/base/buffer.h"
#include "protocol/base/text.h"
#include "protocol/problem/score.h"

static char *cut_log(const char *log)
{
    return text_clean(log, log ? strlen(log) : 0, BUILD_LOG_BYTES);
}

static void conclude(const struct package *package, const struct language *language,
                     const struct test_outcome *outcomes, struct compilation compilation,
                     const char *log, struct result *result)
{
    details_conclude(package, language, compilation, outcomes, result);
    result->log = text_is_blank(log) ? NULL : xstrdup(log);
}

static void fail_every_test(const struct package *package, const struct language *language,
                            enum test_reason reason, const char *message, struct result *result)
{
    struct test_outcome *outcomes = xcalloc(package->test_count, sizeof *outcomes);
    char *log = cut_log(message);
    struct compilation compilation = {reason == REASON_POLICY_VIOLATION ? "WARNING" : "ERROR", log};

    for (size_t i = 0; i < package->test_count; i++)
        outcomes[i] = outcome_of_failure(reason);
    conclude(package, language, outcomes, compilation, log, result);
    free(log);
    free(outcomes);
}

static bool allows_language(const struct package *package, const struct language *language)
{
    return package->languages.count == 0 || string_list_has(&package->languages, language->id) ||
           string_list_has(&package->languages, language->family->name);
}

static bool has_extension(const char *file_name, const struct language *language)
{
    const char *ending = strrchr(file_name, '.');

    for (const char *const *known = language->family->extensions; ending && *known; known++)
        if (strcasecmp(ending, *known) == 0)
            return true;
    return false;
}

bool standard_io_refuse_language(const struct package *package, const struct language *language,
                                 struct result *result)
{
    if (allows_language(package, language))
        return false;

    char *allowed = string_list_join(&package->languages, ", ");
    char *message =
        xasprintf("This problem does not accept %s. It accepts: %s.", language->label, allowed);

    fail_every_test(package, language, REASON_POLICY_VIOLATION, message, result);
    free(message);
    free(allowed);
    return true;
}

static void explain_extension(const char *file_name, const struct language *language,
                              struct buffer *message)
{
    buffer_printf(message, "%s is not a file %s accepts. Expected one of: ", file_name,
                  language->label);
    for (const char *const *known = language->family->extensions; *known; known++)
        buffer_printf(message, "%s%s", *known, known[1] ? ", " : ".");
}

bool standard_io_refuse(const struct package *package, const struct language *language,
                        const char *file_name, int64_t source_bytes, struct result *result)
{
    enum test_reason reason = REASON_POLICY_VIOLATION;
    struct buffer message = {0};

    if (standard_io_refuse_language(package, language, result))
        return true;
    if (!language->unofficial && !has_extension(file_name, language)) {
        reason = REASON_COMPILATION_ERROR;
        explain_extension(file_name, language, &message);
    } else if (source_bytes > STANDARD_IO_SOURCE_BYTES) {
        buffer_printf(&message,
                      "The submission is %" PRId64 " KiB, and a solution may be at most %" PRId64
                      " KiB.",
                      source_bytes / KIB, STANDARD_IO_SOURCE_BYTES / KIB);
    } else {
        return false;
    }
    fail_every_test(package, language, reason, message.data, result);
    buffer_clear(&message);
    return true;
}

void standard_io_policy_violation(const struct package *package, const struct language *language,
                                  const char *message, struct result *result)
{
    fail_every_test(package, language, REASON_POLICY_VIOLATION, message, result);
}

void standard_io_compile_error(const struct package *package, const struct language *language,
                               const char *build_log, struct result *result)
{
    fail_every_test(package, language, REASON_COMPILATION_ERROR, build_log, result);
}

struct test_outcome standard_io_outcome(const struct package *package,
                                        const struct language *language,
                                        const struct test_record *record,
                                        const struct run_limits *limits)
{
    struct run_result run = record->run;

    if (record->is_skipped)
        return outcome_of_skipping();
    if (language->runtime && language->runtime->aborts_without_memory && outcome_is_abort(&run))
        run.status = RUN_MEMORY_LIMIT;
    if (package->interactor.source_path)
        return outcome_of_interaction(&run, limits, &record->judgement);
    if (package->checker.source_path)
        return outcome_of_checked_run(&run, limits, &record->judgement);
    return outcome_of_run(&run, limits, &record->comparison);
}

void standard_io_conclude(const struct package *package, const struct language *language,
                          const char *build_log, const struct test_outcome *outcomes,
                          struct result *result)
{
    char *log = cut_log(build_log);

    /* Warnings go into the log alone. */
    conclude(package, language, outcomes, (struct compilation){"OK", ""}, log, result);
    free(log);
}

void standard_io_score(const struct package *package, const struct language *language,
                       const char *build_log, const struct test_record *records,
                       struct result *result)
{
    struct test_outcome *outcomes = xcalloc(package->test_count, sizeof *outcomes);

    for (size_t i = 0; i < package->test_count; i++) {
        struct run_limits limits = package_test_limits(package, i, language);

        outcomes[i] = standard_io_outcome(package, language, &records[i], &limits);
    }
    standard_io_conclude(package, language, build_log, outcomes, result);
    free(outcomes);
}
