#include "gateway/doctor/coverage.h"

#include "protocol/base/text.h"
#include "protocol/problem/package.h"

/* What one side can judge. */
struct abilities {
    struct string_list languages;
    struct string_list features;
    struct string_list problem_types;
};

static void add_once(struct string_list *list, const char *text)
{
    if (!string_list_has(list, text))
        string_list_add(list, text);
}

static void add_official_languages(struct abilities *abilities)
{
    for (size_t i = 0; i < official_language_count; i++)
        add_once(&abilities->languages, official_languages[i].id);
}

static struct abilities of_official_runner(void)
{
    struct abilities abilities = {0};

    add_official_languages(&abilities);
    add_once(&abilities.features, "checkers");
    add_once(&abilities.features, "interactors");
    add_once(&abilities.features, "policy check");
    add_once(&abilities.features, "trials");
    add_once(&abilities.problem_types, STANDARD_IO_TYPE);
    add_once(&abilities.problem_types, OUTPUT_ONLY_TYPE);
    return abilities;
}

static void add_languages(struct abilities *abilities, const struct examination *examination)
{
    const struct backend_config *backend = backend_config(examination->backend);

    if (!backend->language_count)
        add_official_languages(abilities);
    for (size_t i = 0; i < backend->language_count; i++)
        if (condition_serves(examination->languages[i]))
            add_once(&abilities->languages, backend->languages[i].id);
}

/* A grader is given the whole package, so it is taken to honour all of it. */
static void add_features(struct abilities *abilities, const struct config *config,
                         const struct backend *backend)
{
    bool is_grader = backend_config(backend)->kind == ADAPTER_GRADER;

    if (is_grader || backend_runs_checkers(backend))
        add_once(&abilities->features, "checkers");
    if (backend_config(backend)->checkers_only)
        return;
    if (is_grader || backend_judge(backend)->joins_programs)
        add_once(&abilities->features, "interactors");
    if (!is_grader && config->judging.policy)
        add_once(&abilities->features, "policy check");
    if (!is_grader && config->judging.trials && !config->runner.external)
        add_once(&abilities->features, "trials");
}

static void add_backend(struct abilities *abilities, const struct config *config,
                        const struct examination *examination)
{
    const struct backend_config *backend = backend_config(examination->backend);
    bool has_standard_io = string_list_has(&backend->problem_types, STANDARD_IO_TYPE);

    if (has_standard_io || backend->checkers_only)
        add_features(abilities, config, examination->backend);
    if (backend->checkers_only)
        return;
    if (has_standard_io)
        add_languages(abilities, examination);
    for (size_t i = 0; i < backend->problem_types.count; i++)
        add_once(&abilities->problem_types, backend->problem_types.items[i]);
}

static struct abilities of_pool(const struct config *config, const struct examination *examinations)
{
    struct abilities abilities = {0};

    for (size_t i = 0; i < config->backend_count; i++)
        if (condition_serves(examinations[i].condition))
            add_backend(&abilities, config, &examinations[i]);
    if (config->judging.output_only && abilities.problem_types.count)
        add_once(&abilities.problem_types, OUTPUT_ONLY_TYPE);
    return abilities;
}

static json_object *list_surplus(const struct string_list *own, const struct string_list *other)
{
    json_object *surplus = json_new_array();

    for (size_t i = 0; i < own->count; i++)
        if (!string_list_has(other, own->items[i]))
            json_append(surplus, json_new_string(own->items[i]));
    return surplus;
}

static json_object *describe_surplus(const struct abilities *own, const struct abilities *other)
{
    json_object *surplus = json_new_object();

    json_set(surplus, "languages", list_surplus(&own->languages, &other->languages));
    json_set(surplus, "features", list_surplus(&own->features, &other->features));
    json_set(surplus, "problemTypes", list_surplus(&own->problem_types, &other->problem_types));
    return surplus;
}

/* The Server tells jobs apart by their type alone, and gives a trial only to whoever asks. */
static bool needs_tags(const struct abilities *pool, const struct abilities *official)
{
    bool alike = pool->languages.count == official->languages.count;

    for (size_t i = 0; i < official->languages.count; i++)
        alike &= string_list_has(&pool->languages, official->languages.items[i]);
    for (size_t i = 0; i < official->features.count; i++)
        alike &= string_list_has(&pool->features, official->features.items[i]) ||
                 text_equal(official->features.items[i], "trials");
    return !alike && string_list_has(&pool->problem_types, STANDARD_IO_TYPE);
}

static void abilities_clear(struct abilities *abilities)
{
    string_list_clear(&abilities->languages);
    string_list_clear(&abilities->features);
    string_list_clear(&abilities->problem_types);
}

json_object *coverage_compare(const struct config *config, const struct examination *examinations)
{
    struct abilities official = of_official_runner();
    struct abilities pool = of_pool(config, examinations);
    json_object *coverage = json_new_object();

    json_set(coverage, "onlyOfficial", describe_surplus(&official, &pool));
    json_set(coverage, "onlyHere", describe_surplus(&pool, &official));
    json_set_bool(coverage, "needsTags", !config->runner.external && needs_tags(&pool, &official));
    abilities_clear(&official);
    abilities_clear(&pool);
    return coverage;
}
