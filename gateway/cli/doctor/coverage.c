#include "gateway/cli/doctor/coverage.h"

#include "protocol/base/text.h"
#include "protocol/problem/package.h"

/* What one side can judge. */
struct capabilities {
    struct string_list languages;
    struct string_list features;
    struct string_list problem_types;
};

static void add_once(struct string_list *list, const char *text)
{
    if (!string_list_has(list, text))
        string_list_add(list, text);
}

static void add_official_languages(struct capabilities *capabilities)
{
    for (size_t i = 0; i < official_language_count; i++)
        add_once(&capabilities->languages, official_languages[i].id);
}

static struct capabilities of_official_runner(void)
{
    struct capabilities capabilities = {0};

    add_official_languages(&capabilities);
    add_once(&capabilities.features, "checkers");
    add_once(&capabilities.features, "interactors");
    add_once(&capabilities.features, "policy check");
    add_once(&capabilities.features, "trials");
    add_once(&capabilities.problem_types, STANDARD_IO_TYPE);
    add_once(&capabilities.problem_types, OUTPUT_ONLY_TYPE);
    return capabilities;
}

static void add_languages(struct capabilities *capabilities, const struct backend_check *check)
{
    const struct backend_config *backend = backend_config(check->backend);

    if (!backend->language_count)
        add_official_languages(capabilities);
    for (size_t i = 0; i < backend->language_count; i++)
        if (condition_serves(check->languages[i]))
            add_once(&capabilities->languages, backend->languages[i].id);
}

/* A grader is given the whole package, so it is taken to honour all of it. */
static void add_features(struct capabilities *capabilities, const struct config *config,
                         const struct backend *backend)
{
    bool is_grader = backend_config(backend)->kind == ADAPTER_GRADER;

    if (is_grader || backend_runs_checkers(backend))
        add_once(&capabilities->features, "checkers");
    if (backend_config(backend)->checkers_only)
        return;
    if (is_grader || backend_judge(backend)->joins_programs)
        add_once(&capabilities->features, "interactors");
    if (config->judging.policy)
        add_once(&capabilities->features, "policy check");
    if (!is_grader && config->judging.trials && !config->runner.external)
        add_once(&capabilities->features, "trials");
}

static void add_backend(struct capabilities *capabilities, const struct config *config,
                        const struct backend_check *check)
{
    const struct backend_config *backend = backend_config(check->backend);
    bool has_standard_io = string_list_has(&backend->problem_types, STANDARD_IO_TYPE);

    if (has_standard_io || backend->checkers_only)
        add_features(capabilities, config, check->backend);
    if (backend->checkers_only)
        return;
    if (has_standard_io)
        add_languages(capabilities, check);
    for (size_t i = 0; i < backend->problem_types.count; i++)
        add_once(&capabilities->problem_types, backend->problem_types.items[i]);
}

static struct capabilities of_pool(const struct config *config, const struct backend_check *checks)
{
    struct capabilities capabilities = {0};

    for (size_t i = 0; i < config->backend_count; i++)
        if (condition_serves(checks[i].condition) && !config->backends[i].shadow)
            add_backend(&capabilities, config, &checks[i]);
    if (config->judging.output_only && capabilities.problem_types.count)
        add_once(&capabilities.problem_types, OUTPUT_ONLY_TYPE);
    return capabilities;
}

static json_object *list_difference(const struct string_list *own, const struct string_list *other)
{
    json_object *difference = json_new_array();

    for (size_t i = 0; i < own->count; i++)
        if (!string_list_has(other, own->items[i]))
            json_append(difference, json_new_string(own->items[i]));
    return difference;
}

static json_object *describe_difference(const struct capabilities *own,
                                        const struct capabilities *other)
{
    json_object *difference = json_new_object();

    json_set(difference, "languages", list_difference(&own->languages, &other->languages));
    json_set(difference, "features", list_difference(&own->features, &other->features));
    json_set(difference, "problemTypes",
             list_difference(&own->problem_types, &other->problem_types));
    return difference;
}

/* The Server tells jobs apart by their type alone, and gives a trial only to whoever asks. */
static bool needs_tags(const struct capabilities *pool, const struct capabilities *official)
{
    bool alike = pool->languages.count == official->languages.count;

    for (size_t i = 0; i < official->languages.count; i++)
        alike &= string_list_has(&pool->languages, official->languages.items[i]);
    for (size_t i = 0; i < official->features.count; i++)
        alike &= string_list_has(&pool->features, official->features.items[i]) ||
                 text_equal(official->features.items[i], "trials");
    return !alike && string_list_has(&pool->problem_types, STANDARD_IO_TYPE);
}

static void capabilities_clear(struct capabilities *capabilities)
{
    string_list_clear(&capabilities->languages);
    string_list_clear(&capabilities->features);
    string_list_clear(&capabilities->problem_types);
}

json_object *coverage_compare(const struct config *config, const struct backend_check *checks)
{
    struct capabilities official = of_official_runner();
    struct capabilities pool = of_pool(config, checks);
    json_object *coverage = json_new_object();

    json_set(coverage, "onlyOfficial", describe_difference(&official, &pool));
    json_set(coverage, "onlyHere", describe_difference(&pool, &official));
    json_set_bool(coverage, "needsTags", !config->runner.external && needs_tags(&pool, &official));
    capabilities_clear(&official);
    capabilities_clear(&pool);
    return coverage;
}
