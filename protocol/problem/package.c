/* package_load() reads config.yml with the job's `config` laid over it, lists the tests, and finds
 * the checker, the interactor and the model solutions. The first rule that is broken refuses the
 * whole package, with a sentence for its author. */
#include "protocol/problem/package.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/problem/package_config.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

/* Finds the tests: the files in tests/, and those that a group names by their number. The letter
 * case of a file's name makes no difference. */
struct test_scan {
    struct package *package;
    json_object *group_places; /* from a group's number to its index */
    json_object *names;        /* from the name of each test so far to its index */
    struct error *error;
};

static const char *letters_of(const char *name)
{
    return name + strspn(name, DIGITS);
}

static bool add_test(struct test_scan *scan, const char *name, size_t group)
{
    struct package *package = scan->package;

    if (package->test_count == PACKAGE_MAX_TESTS)
        return error_set(scan->error, "there are too many tests; the limit is %d",
                         PACKAGE_MAX_TESTS);
    /* The room doubles whenever the count reaches a power of two, so no capacity is kept. */
    if ((package->test_count & (package->test_count - 1)) == 0)
        package->tests =
            xreallocarray(package->tests, package->test_count * 2 + 1, sizeof *package->tests);
    json_set_int(scan->names, name, (int64_t)package->test_count);
    package->tests[package->test_count++] =
        (struct package_test){.name = xstrdup(name), .group = group};
    package->groups[group].test_count++;
    return true;
}

static bool add_group(struct test_scan *scan, size_t index)
{
    const struct package_group *group = &scan->package->groups[index];
    char *number = xasprintf("%" PRId64, group->number);
    bool ok = true;

    json_set_int(scan->group_places, number, (int64_t)index);
    for (int64_t i = 0; ok && i < group->declared_tests; i++) {
        char *name = xasprintf("%s%c", number, LETTERS[i]);

        ok = add_test(scan, name, index);
        free(name);
    }
    free(number);
    return ok;
}

/* 01a is in group 1. */
static bool find_group(const struct test_scan *scan, const char *name, int64_t *index)
{
    char *number = xasprintf("%lld", strtoll(name, NULL, 10));
    bool found = json_member_int(scan->group_places, number, index);

    free(number);
    return found;
}

static bool add_named_test(struct test_scan *scan, const char *name, const char *file_name)
{
    const char *letters = letters_of(name);
    int64_t index;

    if (strncmp(name, "._", strlen("._")) == 0)
        return error_set(scan->error,
                         "tests/%s is no test, but what macOS keeps beside a file; remove every "
                         "file in tests/ whose name starts with \"._\"",
                         file_name);
    if (letters == name || !text_is_made_of(letters, LETTERS, SIZE_MAX))
        return error_set(scan->error,
                         "tests/%s is not named like a test; use the group's number and then "
                         "letters, as in 1a.in",
                         file_name);
    if (!find_group(scan, name, &index))
        return error_set(scan->error,
                         "tests/%s is in group %.*s, which is not declared; add it to groups in "
                         "config.yml",
                         file_name, (int)(letters - name), name);

    const struct package_group *group = &scan->package->groups[index];
    if (group->declared_tests >= 0)
        return error_set(scan->error,
                         "tests/%s is not among the %" PRId64
                         " tests that its group declares; raise groups[].tests or remove the file",
                         file_name, group->declared_tests);
    return add_test(scan, name, (size_t)index);
}

static bool attach_file(struct test_scan *scan, const char *name, bool is_input,
                        const char *file_name)
{
    int64_t index = (int64_t)scan->package->test_count;

    if (!json_member_int(scan->names, name, &index) && !add_named_test(scan, name, file_name))
        return false;

    struct package_test *test = &scan->package->tests[index];
    char **file = is_input ? &test->input_file : &test->output_file;
    if (*file)
        return error_set(scan->error,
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

static bool add_file(struct test_scan *scan, const char *file_name)
{
    const char *extension = strrchr(file_name, '.');

    if (!is_meant_as_test(file_name, extension))
        return true;

    char *name = xstrndup(file_name, (size_t)(extension - file_name));
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    bool ok = attach_file(scan, name, strcasecmp(extension, ".in") == 0, file_name);
    free(name);
    return ok;
}

static bool add_files(struct test_scan *scan)
{
    char *folder = xasprintf("%s/tests", scan->package->folder);
    struct dirent **entries = NULL;
    /* Sorted, so that the same package always draws the same complaint. */
    int count = scandir(folder, &entries, NULL, alphasort);
    bool ok = true;

    if (count < 0 && errno != ENOENT && errno != ENOTDIR)
        ok = error_errno(scan->error, "cannot read %s", folder);
    else if (count < 0 && scan->package->test_count == 0)
        ok = error_set(scan->error, "there is no folder tests/ at the root of the package; put "
                                    "the tests there, as 1a.in and 1a.out");
    for (int i = 0; i < count; i++) {
        ok = ok && add_file(scan, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return ok;
}

static bool scan_tests(struct package *package, struct error *error)
{
    struct test_scan scan = {package, json_new_object(), json_new_object(), error};
    bool ok = true;

    for (size_t i = 0; ok && i < package->group_count; i++)
        ok = add_group(&scan, i);
    ok = ok && add_files(&scan);
    json_object_put(scan.group_places);
    json_object_put(scan.names);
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

static int64_t size_of(const struct package *package, size_t test, const char *extension)
{
    char *path = package_test_path(package, test, extension);
    int64_t size = file_size(path);

    free(path);
    return size;
}

/* With an interactor a test need not have its files, and with a checker not the expected output. */
static bool measure_test(struct package *package, size_t test, struct error *error)
{
    int64_t input_bytes = size_of(package, test, "in");
    bool is_whole =
        package->interactor.source_path ||
        (input_bytes >= 0 && (package->checker.source_path || size_of(package, test, "out") >= 0));

    package->input_bytes += MAX(input_bytes, 0);
    return is_whole ||
           error_set(error, "the file tests/%s.%s is missing; add it or remove the test",
                     package->tests[test].name, input_bytes < 0 ? "in" : "out");
}

/* Sets the tests of a package whose configuration is in place, and each group's share of them. */
static bool test_set_read(struct package *package, struct error *error)
{
    if (!scan_tests(package, error) || !share_out(package, error))
        return false;
    qsort(package->tests, package->test_count, sizeof *package->tests, compare_tests);

    for (size_t i = 0; i < package->test_count; i++)
        if (!measure_test(package, i, error))
            return false;
    return true;
}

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
