#include "adapters/dmoj/request.h"

#include <inttypes.h>
#include <string.h>

#include "adapters/dmoj/frame.h"
#include "adapters/formats/hosting.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/problem/package.h"

#define REQUEST_MAX_SOURCE_BYTES (4 * MIB)

/* Only where the compiler and the standard are the same; the configuration can map the rest. */
const struct dmoj_language dmoj_languages[] = {
    {"c99-gcc", "C"},          {"c11-gcc", "C11"},
    {"c11-clang", "CLANG"},    {"c23-gcc", "C23"},
    {"cpp11-gcc", "CPP11"},    {"cpp17-gcc", "CPP17"},
    {"cpp17-clang", "CLPP17"}, {"cpp20-gcc", "CPP20"},
    {"cpp20-clang", "CLPP20"}, {"cpp23-gcc", "CPP23"},
    {"cpp23-clang", "CLPP23"}, {"python3", "PY3"},
    {"pypy3", "PYPY3"},        {"python2", "PY2"},
    {"java", "JAVA"},          {"kotlin", "KOTLIN"},
    {"pascal", "PAS"},         {"go", "GO"},
    {"rust", "RUST"},          {"javascript", "NODEJS"},
    {"csharp", "MONOCS"},      {"php", "PHP"},
    {"ruby", "RUBY"},
};

const size_t dmoj_language_count = COUNT_OF(dmoj_languages);

const char *dmoj_executor_for(const char *language)
{
    for (size_t i = 0; i < dmoj_language_count; i++)
        if (text_equal(dmoj_languages[i].id, language))
            return dmoj_languages[i].executor;
    return language;
}

#define PROBLEM_ID_LENGTH 200

bool problem_id_is_usable(const char *id)
{
    return text_is_made_of(id, TEXT_ALPHANUMERIC "_-", PROBLEM_ID_LENGTH) && *id != '-';
}

static bool read_limit(json_object *stated, const char *name, int64_t min, int64_t max,
                       int64_t *limit, struct error *error)
{
    if (!json_has(stated, name) ||
        (json_member_int(stated, name, limit) && *limit >= min && *limit <= max))
        return true;
    return error_set(error, "%s is not a whole number from %" PRId64 " to %" PRId64, name, min,
                     max);
}

/* Lays `parent[key]`, if it is there, over the limits. */
static bool overlay_limits(json_object *parent, const char *key, struct run_limits *limits,
                           struct error *error)
{
    json_object *stated = json_member(parent, key, json_type_object);

    if (!stated)
        return !json_has(parent, key) || error_set(error, "\"%s\" is not an object", key);
    if (json_object_object_length(stated) !=
        json_has(stated, "timeMs") + json_has(stated, "memoryBytes"))
        return error_set(error, "\"%s\" has something other than timeMs and memoryBytes", key);
    return (read_limit(stated, "timeMs", 1, PACKAGE_MAX_TIME_MS, &limits->time_ms, error) &&
            read_limit(stated, "memoryBytes", REQUEST_MIN_MEMORY_BYTES, PACKAGE_MAX_MEMORY_BYTES,
                       &limits->memory_bytes, error)) ||
           error_prefix(error, "in \"%s\"", key);
}

/* `document` is read as a package's config.yml is. */
static bool overlay_document(json_object *document, const char *language, struct run_limits *limits,
                             struct error *error)
{
    const struct language *official = language_find(language);
    json_object *overrides = json_member(document, "overrideLimits", json_type_object);

    return overlay_limits(document, "limits", limits, error) &&
           (!official || overlay_limits(overrides, official->family->name, limits, error)) &&
           overlay_limits(overrides, official ? official->id : language, limits, error);
}

static bool require_limit(int64_t limit, const char *member, const char *key, struct error *error)
{
    return limit || error_set(error,
                              "the problem has no limits.%s; copy it from the DMOJ site into the "
                              "assignment's Configuration, or set the backend's `%s`",
                              member, key);
}

/* DMOJ keeps limits on its site and not with the tests, so here they come from the job. */
static bool find_limits(const struct submission *submission, struct run_limits *limits,
                        struct error *error)
{
    if (!overlay_document(submission->problem_version_props, submission->language, limits, error))
        return error_prefix(error, "the limits in the problem version's props are unusable");
    if (!overlay_document(submission->config, submission->language, limits, error))
        return error_prefix(error, "the limits in the assignment's config are unusable");
    return require_limit(limits->time_ms, "timeMs", "time_limit", error) &&
           require_limit(limits->memory_bytes, "memoryBytes", "memory_limit", error);
}

static void add_source(struct dmoj_request *request, const struct buffer *source)
{
    size_t skipped = text_bom_length(source->data, source->length);
    const char *bytes = buffer_text(source) + skipped;
    size_t length = source->length - skipped;
    char *text = text_clean(bytes, length, SIZE_MAX);

    request->source_was_altered = strlen(text) != length || memcmp(text, bytes, length) != 0;
    json_set_string(request->packet, "source", text);
    free(text);
}

#define MEMORY_HEADROOM (256 * MIB)

/* DMOJ refuses an allocation beyond its limit, which a program dies of as of any crash. With room
 * to spare, its measurement shows the cause. A runtime would take that room for its heap. */
static int64_t memory_to_allow(const struct language *language, int64_t limit_bytes)
{
    return language->unofficial ? limit_bytes : 2 * limit_bytes + MEMORY_HEADROOM;
}

/* For programs/dmoj_grader.py. `most` gets limits that no case outlasts, even with its checker. */
static void add_package_limits(json_object *meta, const struct ticket *ticket,
                               struct run_limits *most)
{
    const struct package *package = ticket->read.package;
    json_object *groups = json_new_object();

    *most = (struct run_limits){0};
    for (size_t i = 0; i < package->group_count; i++) {
        if (!package->groups[i].test_count)
            continue;
        struct run_limits limits =
            package_test_limits(package, package->groups[i].first_test, ticket->read.language);
        int64_t memory_bytes = memory_to_allow(ticket->read.language, limits.memory_bytes);
        int64_t wall_ms = run_idle_limit_ms(limits.time_ms);
        char *number = xasprintf("%" PRId64, package->groups[i].number);
        json_object *entry = json_new_object();

        json_set_int(entry, "cpuSeconds",
                     (run_stop_time_ms(limits.time_ms) + SECOND_MS - 1) / SECOND_MS);
        json_set_int(entry, "wallSeconds", (wall_ms + SECOND_MS - 1) / SECOND_MS);
        json_set_int(entry, "memoryKiB", (memory_bytes + KIB - 1) / KIB);
        json_set(groups, number, entry);
        free(number);
        most->time_ms = MAX(most->time_ms, wall_ms + BUILD_TIME_MS);
        most->memory_bytes = MAX(most->memory_bytes, memory_bytes);
    }
    json_set(meta, "aj_limits", groups);
}

enum outcome request_make(struct dmoj_request *request, const struct ticket *ticket,
                          const struct dmoj_target *target, const struct dmoj_options *options,
                          struct error *error)
{
    const char *path = ticket->submission->source_path;
    struct run_limits limits = {.time_ms = options->time_limit_ms,
                                .memory_bytes = options->memory_limit_bytes};
    struct buffer source = {0};

    if (!hosting_applies(ticket) && !find_limits(ticket->submission, &limits, error))
        return OUTCOME_UNFIT;
    if (!file_read(path, REQUEST_MAX_SOURCE_BYTES, &source, error)) {
        if (file_size(path) <= REQUEST_MAX_SOURCE_BYTES)
            return OUTCOME_FAILED;
        error_write(error, "the source is over %" PRId64 " MiB", REQUEST_MAX_SOURCE_BYTES / MIB);
        return OUTCOME_UNFIT;
    }

    json_object *meta = json_new_object();

    if (hosting_applies(ticket))
        add_package_limits(meta, ticket, &limits);
    json_set_string(meta, "aj_executor", target->program_executor);

    /* A judge exits if any of these is missing. */
    *request = (struct dmoj_request){.packet = packet_new("submission-request"), .limits = limits};
    json_set_string(request->packet, "problem-id", target->problem);
    json_set_string(request->packet, "language", target->executor);
    json_set_number(request->packet, "time-limit", (double)limits.time_ms / SECOND_MS);
    json_set_int(request->packet, "memory-limit", (limits.memory_bytes + KIB - 1) / KIB);
    json_set_bool(request->packet, "short-circuit", false);
    json_set(request->packet, "meta", meta);
    add_source(request, &source);
    buffer_clear(&source);
    return OUTCOME_DONE;
}
