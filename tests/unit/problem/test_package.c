#include "tests/unit/problem/scratch.h"

#include "protocol/problem/package.h"

/* One line each. */
#define TYPE "type: standard-io@1\n"
#define LIMITS "limits: {timeMs: 1000, memoryBytes: 4096}\n"
#define GROUPS "groups: [{group: 1, points: 10}]\n"
#define BASIC TYPE LIMITS GROUPS
#define CHECKER "checker: {source: check.cpp, language: cpp}\n"
#define INTERACTOR "interactor: {source: talk.cpp, language: cpp}\n"

/* `overlay` is JSON with single quotes for double ones, or NULL. */
static struct package *try_load(const char *folder, const char *config, const char *overlay,
                                struct error *error)
{
    json_object *parsed = overlay ? allocated(json_tokener_parse(overlay)) : NULL;

    scratch_write(folder, "check.cpp", "");
    scratch_write(folder, "talk.cpp", "");
    if (config)
        scratch_write(folder, "config.yml", config);
    struct package *package = package_load(folder, STANDARD_IO_TYPE, parsed, error);
    json_object_put(parsed);
    return package;
}

static struct package *load(const char *folder, const char *config, const char *overlay)
{
    struct error error;
    struct package *package = try_load(folder, config, overlay, &error);

    if (!package)
        fail_msg("%s", error.text);
    return allocated(package);
}

static void assert_refused(const char *folder, const char *config, const char *overlay,
                           const char *reason)
{
    struct error error;

    if (try_load(folder, config, overlay, &error))
        fail_msg("accepted, instead of \"%s\"", reason);
    assert_contains(error.text, reason);
}

static void assert_tests(struct package *package, const char *expected)
{
    struct buffer names = {0};

    for (size_t i = 0; i < package->test_count; i++)
        buffer_printf(&names, "%s%s", i ? " " : "", package->tests[i].name);
    assert_string_equal(buffer_text(&names), expected);
    buffer_clear(&names);
    package_free(package);
}

static void assert_limits(const struct package *package, size_t test, const char *language,
                          int64_t time_ms, int64_t memory_bytes)
{
    struct run_limits limits = package_test_limits(package, test, language_find(language));

    assert_int_equal(limits.time_ms, time_ms);
    assert_int_equal(limits.memory_bytes, memory_bytes);
    assert_int_equal(limits.output_bytes, RUN_OUTPUT_BYTES);
}

static void every_key_is_known(void **state)
{
    scratch_write_tests(*state, "1a");
    struct package *package =
        load(*state,
             "\xEF\xBB\xBF"
             "format: standard-io\r\nversion: 1\r\n"
             "limits: {timeMs: 0x10, memoryBytes: 0o10}\r\n"
             "overrideLimits:\r\nlanguages: [cpp, python3]\r\n"
             "groups: [{group: +1, points: 0, examples: True, limits: ~, tests: null}]\r\n" CHECKER
             "interactor:\r\nmodelSolution: &model {source: ./a/b.py, language: python}\r\n"
             "modelSolutions: [*model]\r\nextraCompilationFiles: [a.h]\r\n"
             "calibration:\r\n  time: {factor: 2.5, add: -1e3, roundTo: .5}\r\n  memory: {}\r\n"
             "  measured: [{group: 1, language: c, timeMs: 0, memoryBytes: 5}]\r\n"
             "  at: 2030-01-31T12:00:00Z\r\n  runner: 7\r\n",
             NULL);

    assert_limits(package, 0, "cpp", 16, 8);
    assert_int_equal(package->languages.count, 2);
    assert_string_equal(package_program_name(package, &package->checker), "check.cpp");
    assert_string_equal(package->checker.language, "cpp");
    assert_int_equal(package->model_count, 2);
    assert_false(package->interactor.source_path);
    package_free(package);
}

static void a_mistake_in_the_file_is_placed_and_explained(void **state)
{
    static const char *const cases[][2] = {
        {"", "line 1: limits is missing"},
        {"- 1", "line 1: the document must be a map, not a list"},
        {TYPE "limits:\n\ttimeMs: 1\n", "line 3: a tab"},
        {LIMITS GROUPS, "type is missing; add \"type: standard-io@1\""},
        {LIMITS GROUPS "type: output-only@1", "line 3: the package's type is \"output-only@1\""},
        {LIMITS GROUPS "format: standard-io\nversion: 2", "type is \"standard-io@2\""},
        {BASIC "title: x", "line 4: unknown key title"},
        {TYPE GROUPS "limits:\n  timeMs: 1\n  memoryKib: 1",
         "line 5: unknown key limits.memoryKib; the keys here are timeMs, memoryBytes"},
        {TYPE GROUPS "limits: {timeMs: 1}", "line 3: limits.memoryBytes is missing"},
        {TYPE "limits: {timeMs: 0}", "line 2: limits.timeMs must be a whole number"},
        {TYPE "limits: {timeMs: 86400001}", "(a day), not 86400001"},
        {TYPE "limits: {timeMs: 99999999999999999999999}", "(a day), not 9999"},
        {TYPE "limits: {memoryBytes: 1099511627777}", "(1 TiB), not 1099511627777"},
        {TYPE "limits: {timeMs: '5'}", "not the text \"5\""},
        {TYPE "limits: {timeMs: 5.0}", "not 5.0"},
        {TYPE "limits: {timeMs: 1_000}", "not 1_000"},
        {BASIC "overrideLimits: {java: {timeMs: 0}}", "overrideLimits.java.timeMs must be"},
        {BASIC "languages: cpp", "languages must be a list, not cpp"},
        {TYPE LIMITS "groups: []", "line 3: groups is empty"},
        {TYPE "groups: [{group: 1, points: -1}]", "groups[].points must be"},
        {TYPE "groups: [{group: 4294967296}]", "groups[].group must be"},
        {TYPE "groups: [{examples: yes}]", "must be true or false, not yes"},
        {TYPE "groups: [{tests: 27}]", "from 0 to 26"},
        {TYPE LIMITS "groups: [{group: 1, points: 1, tests: 1}]", "needs an interactor"},
        {TYPE LIMITS "groups:\n- {group: 1, points: 1}\n- {group: 0x1, points: 1}",
         "line 5: group 1 is declared twice"},
        {BASIC CHECKER INTERACTOR, "line 5: there is both a checker and an interactor"},
        {BASIC "checker: {source: ../x}", "line 4: checker.source: the name \"../x\" leaves"},
        {BASIC "checker: {source: x, language: c}", "line 4: the checker's file x is missing"},
        {BASIC "interactor: {source: tests, language: c}", "interactor's file tests is missing"},
        {BASIC "modelSolutions: [{source: /x}]", "absolute"},
        {BASIC "calibration: {time: {factor: 1e}}", "factor must be a number"},
    };

    scratch_write_tests(*state, "1a");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(*state, cases[i][0], NULL, cases[i][1]);
}

static void a_missing_or_huge_file_is_explained(void **state)
{
    char *huge = xasprintf(BASIC "#%*s", (int)PACKAGE_MAX_CONFIG_BYTES, "");

    assert_refused(*state, NULL, NULL, "there is no config.yml at the root");
    scratch_write(*state, "sum/config.yml", BASIC);
    assert_refused(*state, NULL, NULL, "config.yml is in the folder sum/");
    assert_refused(*state, huge, NULL, "may have at most 1048576");
    free(huge);
}

static void a_misspelt_file_is_pointed_out(void **state)
{
    scratch_write(*state, "config.yaml", BASIC);
    assert_refused(*state, NULL, NULL, "rename config.yaml");
}

static void tests_follow_the_groups_order_and_then_their_letters(void **state)
{
    scratch_write_tests(*state, "2b 2aa 2a 02c 10a 0a");
    scratch_write(*state, "tests/README.txt", "");
    scratch_write(*state, "tests/.in", "");
    assert_tests(load(*state,
                      TYPE LIMITS "groups: [{group: 10, points: 1}, {group: 0, points: 1},"
                                  " {group: 2, points: 1}]",
                      NULL),
                 "10a 0a 2a 2aa 2b 02c");
}

static void stray_test_files_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"tests/1.in", "tests/1.in is not named like a test"},
        {"tests/a.out", "tests/a.out is not named like a test"},
        {"tests/1A.in", "tests/1A.in and tests/1a.in differ only in letter case"},
        {"tests/1a.OUT", "tests/1a.OUT and tests/1a.out differ only in letter case"},
        {"tests/1b.IN", "tests/1b.out is missing"},
        {"tests/7a.IN", "which is not declared"},
        {"tests/1a2.in", "is not named like a test"},
        {"tests/7a.in", "tests/7a.in is in group 7, which is not declared"},
        {"tests/18446744073709551617a.in", "which is not declared"},
        {"tests/1b.in", "tests/1b.out is missing"},
        {"tests/1b.out", "tests/1b.in is missing"},
        {"tests/1b.in/folder", "tests/1b.in is missing"},
    };

    assert_refused(*state, BASIC, NULL, "there is no folder tests/");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *folder = xasprintf("%s/%zu", (char *)*state, i);

        scratch_write_tests(folder, "1a");
        scratch_write(folder, cases[i][0], "");
        assert_refused(folder, BASIC, NULL, cases[i][1]);
        free(folder);
    }
}

static void a_checker_needs_inputs_and_an_interactor_no_files(void **state)
{
    const char *counted = TYPE LIMITS INTERACTOR "groups: [{group: 1, points: 1, tests: 2}]";

    assert_tests(load(*state, counted, NULL), "1a 1b");
    scratch_write(*state, "tests/1a.in", "");
    assert_tests(load(*state, counted, NULL), "1a 1b");
    assert_tests(load(*state, BASIC CHECKER, NULL), "1a");
    assert_refused(*state, BASIC CHECKER, "{'checker': null}", "tests/1a.out is missing");

    scratch_write(*state, "tests/1c.out", "");
    assert_tests(load(*state, BASIC INTERACTOR, NULL), "1a 1c");
    assert_refused(*state, BASIC CHECKER, NULL, "tests/1c.in is missing");
    assert_refused(*state, counted, NULL, "tests/1c.out is not among the 2 tests");
}

static void declared_tests_are_bounded(void **state)
{
    struct buffer config = {0};

    buffer_add_text(&config, TYPE LIMITS INTERACTOR "groups:\n");
    for (int group = 0; group * 26 <= PACKAGE_MAX_TESTS; group++)
        buffer_printf(&config, "- {group: %d, points: 1, tests: 26}\n", group);
    assert_refused(*state, config.data, NULL, "too many tests");
    buffer_clear(&config);
}

static void each_limit_comes_from_the_most_specific_place(void **state)
{
    scratch_write_tests(*state, "1a 2a");
    struct package *package =
        load(*state,
             TYPE LIMITS "overrideLimits: {python: {timeMs: 3000, memoryBytes: 8192},"
                         " pypy3: {timeMs: 1500}, rust: {timeMs: 1}}\n"
                         "groups: [{group: 1, points: 1},"
                         " {group: 2, points: 1, limits: {timeMs: 2000}}]",
             NULL);

    assert_limits(package, 0, "cpp", 1000, 4096);
    assert_limits(package, 0, "python3", 3000, 8192);
    assert_limits(package, 0, "pypy3", 1500, 8192);
    assert_limits(package, 1, "python3", 2000, 8192);
    package_free(package);
}

static void the_jobs_config_merges_in_depth(void **state)
{
    scratch_write_tests(*state, "1a 0a");
    struct package *package =
        load(*state, BASIC CHECKER "languages: [c]",
             "{'type': 'other@9', 'version': [], 'limits': {'timeMs': 5}, 'languages': [],"
             " 'checker': null, 'groups': [{'group': 0, 'points': 3},"
             " {'group': 1, 'limits': {'memoryBytes': 7}}]}");

    assert_limits(package, 0, "cpp", 5, 7);
    assert_limits(package, 1, "cpp", 5, 4096);
    assert_int_equal(package->groups[0].points, 10);
    assert_int_equal(package->languages.count, 0);
    assert_false(package->checker.source_path);
    assert_tests(package, "1a 0a");
}

static void an_overlay_may_change_nothing(void **state)
{
    scratch_write_tests(*state, "1a");
    assert_tests(load(*state, BASIC, "[1]"), "1a");
    assert_tests(load(*state, BASIC, "{'groups': []}"), "1a");
}

static void a_mistake_in_the_jobs_config_is_blamed_on_it(void **state)
{
    static const char *const cases[][2] = {
        {"{'limits': {'timeMS': 5}}", "the job's config: unknown key limits.timeMS"},
        {"{'limits': {'type': 5}}", "the job's config: unknown key limits.type"},
        {"{'limits': {'timeMs': null}}", "(a day), not null"},
        {"{'limits': {'timeMs': 5.0}}", "(a day), not 5.0"},
        {"{'limits': {'timeMs': '5'}}", "not the text \"5\""},
        {"{'languages': null}", "the job's config: languages must be a list"},
        {"{'languages': [17]}", "the job's config: languages[] must be a text"},
        {"{'groups': [{'points': 1}]}", "the job's config: groups[].group is missing"},
        {"{'groups': [{'group': 1, 'points': 1}, {'group': 1, 'points': 2}]}", "declared twice"},
        {"{'groups': [{'group': 2, 'points': 1}]}", "the job's config: group 2 has no tests"},
        {"{'checker': {'source': '/etc/passwd'}}", "the job's config: checker.source"},
        {"{'interactor': {'source': 'a', 'language': 'c'}}", "the job's config: there is both"},
    };

    scratch_write_tests(*state, "1a");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(*state, BASIC CHECKER, cases[i][0], cases[i][1]);
    assert_refused(*state, TYPE GROUPS "limits: {timeMs: 1}", "{'limits': {'memoryBytes': 1}}",
                   "config.yml line 3: limits.memoryBytes is missing");
}

#define GROUP_COUNT 6

/* Writes some of the groups, in a random rotation, and lays them over `model`. */
static void add_random_groups(struct buffer *text, struct package_group *model, bool all,
                              uint64_t *seed)
{
    uint32_t start = all ? 0 : random_below(seed, GROUP_COUNT);
    const char *separator = "";

    for (uint32_t i = 0; i < GROUP_COUNT; i++) {
        uint32_t number = (start + i) % GROUP_COUNT;
        uint32_t value = 1 + random_below(seed, 99);

        if (!all && random_below(seed, 2))
            continue;
        buffer_printf(text, "%s{'group': %u", separator, number);
        if (all || random_below(seed, 2)) {
            model[number].points = value;
            buffer_printf(text, ", 'points': %u", value);
        }
        if (random_below(seed, 3) == 0) {
            model[number].limits = (struct package_limits){0};
            buffer_add_text(text, ", 'limits': null");
        } else if (random_below(seed, 2)) {
            model[number].limits.time_ms = value;
            buffer_printf(text, ", 'limits': {'timeMs': %u}", value);
        } else {
            model[number].limits.memory_bytes = value;
            buffer_printf(text, ", 'limits': {'memoryBytes': %u}", value);
        }
        buffer_add_text(text, "}");
        separator = ", ";
    }
}

static void random_overlays_change_what_they_name_and_nothing_else(void **state)
{
    uint64_t seed = 1;

    scratch_write_tests(*state, "0a 1a 2a 3a 4a 5a");
    for (int round = 0; round < 300; round++) {
        struct package_group model[GROUP_COUNT] = {0};
        struct buffer config = {0};
        struct buffer overlay = {0};

        buffer_add_text(&config, TYPE LIMITS "groups: [");
        add_random_groups(&config, model, true, &seed);
        buffer_add_text(&config, "]");
        buffer_add_text(&overlay, "{'groups': [");
        add_random_groups(&overlay, model, false, &seed);
        buffer_add_text(&overlay, "]}");

        struct package *package = load(*state, config.data, overlay.data);
        for (size_t i = 0; i < GROUP_COUNT; i++) {
            assert_int_equal(package->groups[i].points, model[i].points);
            assert_memory_equal(&package->groups[i].limits, &model[i].limits, sizeof model->limits);
        }
        assert_tests(package, "0a 1a 2a 3a 4a 5a");
        buffer_clear(&config);
        buffer_clear(&overlay);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_key_is_known),
        scratch_test(a_mistake_in_the_file_is_placed_and_explained),
        scratch_test(a_missing_or_huge_file_is_explained),
        scratch_test(a_misspelt_file_is_pointed_out),
        scratch_test(tests_follow_the_groups_order_and_then_their_letters),
        scratch_test(stray_test_files_are_refused),
        scratch_test(a_checker_needs_inputs_and_an_interactor_no_files),
        scratch_test(declared_tests_are_bounded),
        scratch_test(each_limit_comes_from_the_most_specific_place),
        scratch_test(the_jobs_config_merges_in_depth),
        scratch_test(an_overlay_may_change_nothing),
        scratch_test(a_mistake_in_the_jobs_config_is_blamed_on_it),
        scratch_test(random_overlays_change_what_they_name_and_nothing_else),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
