#include "protocol/problem/package.h"

#include <string.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/problem/package_config.h"
#include "protocol/problem/test_set.h"

static struct package_limits limits_from(const struct yaml_value *map)
{
    return (struct package_limits){.time_ms = package_config_integer(map, "timeMs", 0),
                                   .memory_bytes = package_config_integer(map, "memoryBytes", 0)};
}

static int compare_overrides(const void *a, const void *b)
{
    return strcmp(((const struct package_override *)a)->language,
                  ((const struct package_override *)b)->language);
}

static void take_overrides(struct package *package, const struct yaml_value *map)
{
    if (!map || map->count == 0)
        return;
    package->override_count = map->count;
    package->overrides = xcalloc(map->count, sizeof *package->overrides);
    for (size_t i = 0; i < map->count; i++)
        package->overrides[i] = (struct package_override){xstrdup(map->children[i].key),
                                                          limits_from(&map->children[i])};
    qsort(package->overrides, map->count, sizeof *package->overrides, compare_overrides);
}

static void take_groups(struct package *package, const struct yaml_value *list)
{
    package->group_count = list->count;
    package->groups = xcalloc(list->count, sizeof *package->groups);
    for (size_t i = 0; i < list->count; i++) {
        const struct yaml_value *group = &list->children[i];

        package->groups[i] = (struct package_group){
            .number = package_config_integer(group, "group", 0),
            .points = package_config_integer(group, "points", 0),
            .limits = limits_from(yaml_member(group, "limits")),
            .declared_tests = package_config_integer(group, "tests", -1),
            .line = group->line,
        };
    }
}

static void take_config(struct package *package, const struct yaml_value *config)
{
    const struct yaml_value *languages = yaml_member(config, "languages");

    package->limits = limits_from(yaml_member(config, "limits"));
    take_overrides(package, yaml_member(config, "overrideLimits"));
    take_groups(package, yaml_member(config, "groups"));
    for (size_t i = 0; languages && i < languages->count; i++)
        string_list_add(&package->languages, languages->children[i].text);
}

static struct package_program program_from(const struct package *package,
                                           const struct yaml_value *map)
{
    return (struct package_program){
        xasprintf("%s/%s", package->folder, yaml_member(map, "source")->text),
        xstrdup(yaml_member(map, "language")->text)};
}

static void take_models(struct package *package, const struct yaml_value *config)
{
    const struct yaml_value *single = package_config_member(config, "modelSolution");
    const struct yaml_value *list = yaml_member(config, "modelSolutions");
    size_t listed = list ? list->count : 0;

    package->models = xcalloc(listed + 1, sizeof *package->models);
    if (single)
        package->models[package->model_count++] = program_from(package, single);
    for (size_t i = 0; i < listed; i++)
        package->models[package->model_count++] = program_from(package, &list->children[i]);
}

static bool take_judge(const struct package *package, const struct yaml_value *config,
                       const char *key, struct package_program *program, struct error *error)
{
    const struct yaml_value *map = package_config_member(config, key);

    if (!map)
        return true;
    *program = program_from(package, map);
    if (file_size(program->source_path) >= 0)
        return true;
    error_set(error, "the %s's file %s is missing; add it or correct %s.source", key,
              package_program_name(package, program), key);
    return package_config_blame(yaml_member(map, "source")->line, error);
}

static bool take_programs(struct package *package, const struct yaml_value *config,
                          struct error *error)
{
    take_models(package, config);
    return take_judge(package, config, "checker", &package->checker, error) &&
           take_judge(package, config, "interactor", &package->interactor, error);
}

struct package *package_load(const char *folder, const char *problem_type, json_object *overlay,
                             struct error *error)
{
    struct yaml_value *config = package_config_read(folder, problem_type, overlay, error);

    if (!config)
        return NULL;
    struct package *package = xcalloc(1, sizeof *package);
    package->folder = xstrdup(folder);
    take_config(package, config);
    /* The official Runner runs no program of an output-only package, whatever it declares. */
    bool ok = text_equal(problem_type, OUTPUT_ONLY_TYPE) || take_programs(package, config, error);
    yaml_value_free(config);
    if (ok && test_set_read(package, error))
        return package;
    package_free(package);
    return NULL;
}

static void program_clear(struct package_program *program)
{
    free(program->source_path);
    free(program->language);
}

void package_free(struct package *package)
{
    if (!package)
        return;
    for (size_t i = 0; i < package->override_count; i++)
        free(package->overrides[i].language);
    for (size_t i = 0; i < package->test_count; i++) {
        free(package->tests[i].name);
        free(package->tests[i].input_file);
        free(package->tests[i].output_file);
    }
    for (size_t i = 0; i < package->model_count; i++)
        program_clear(&package->models[i]);
    program_clear(&package->checker);
    program_clear(&package->interactor);
    string_list_clear(&package->languages);
    free(package->models);
    free(package->overrides);
    free(package->groups);
    free(package->tests);
    free(package->folder);
    free(package);
}

char *package_test_path(const struct package *package, size_t test, const char *extension)
{
    const struct package_test *found = &package->tests[test];
    const char *file = text_equal(extension, "in") ? found->input_file : found->output_file;

    return file ? xasprintf("%s/tests/%s", package->folder, file)
                : xasprintf("%s/tests/%s.%s", package->folder, found->name, extension);
}

const char *package_program_name(const struct package *package,
                                 const struct package_program *program)
{
    return program->source_path + strlen(package->folder) + 1;
}

static void apply(struct run_limits *limits, const struct package_limits *stated)
{
    if (stated->time_ms)
        limits->time_ms = stated->time_ms;
    if (stated->memory_bytes)
        limits->memory_bytes = stated->memory_bytes;
}

static void apply_override(struct run_limits *limits, const struct package *package,
                           const char *language)
{
    if (!package->overrides)
        return;

    const struct package_override wanted = {.language = (char *)language};
    const struct package_override *found = bsearch(
        &wanted, package->overrides, package->override_count, sizeof wanted, compare_overrides);
    if (found)
        apply(limits, &found->limits);
}

struct run_limits package_language_limits(const struct package *package,
                                          const struct language *language)
{
    struct run_limits limits = {.output_bytes = RUN_OUTPUT_BYTES};

    apply(&limits, &package->limits);
    if (!language)
        return limits;
    apply_override(&limits, package, language->family->name);
    apply_override(&limits, package, language->id);
    return limits;
}

struct run_limits package_test_limits(const struct package *package, size_t test,
                                      const struct language *language)
{
    struct run_limits limits = package_language_limits(package, language);

    apply(&limits, &package->groups[package->tests[test].group].limits);
    return limits;
}
