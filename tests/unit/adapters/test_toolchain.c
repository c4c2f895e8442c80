#include "tests/unit/unit.h"

#include "adapters/shared/build_end.h"
#include "adapters/shared/toolchain.h"

/* As for a language from a configuration that a reload has replaced. */
static void init_from_freed_language(struct toolchain *toolchain)
{
    struct language_family *family = xcalloc(1, sizeof *family);
    struct language *language = xcalloc(1, sizeof *language);
    char *path = xstrdup("/src/main.hs");

    *family = (struct language_family){"haskell", .file_name = "main.hs", .shown_path = path};
    *language = (struct language){"haskell", .family = family, .build_line = "ghc",
                                  .start_line = "./program", .unofficial = true};
    toolchain_init(toolchain, language);
    free(path);
    free(language);
    free(family);
}

static void a_toolchain_outlasts_its_language(void **state)
{
    struct toolchain toolchain;
    struct string_list environment = {0};
    struct error error;
    bool refused;
    char *log;

    (void)state;
    init_from_freed_language(&toolchain);
    toolchain_add_environment(&toolchain, 64 * MIB, &environment);
    assert_true(string_list_has(&environment, "AJ_MEMORY_MIB=64"));

    struct build_end end = {.result = {.status = RUN_EXITED, .exit_code = 1},
                            .messages = "./main.hs:1: no",
                            .source_name = toolchain.source_name,
                            .shown_path = toolchain.shown_path};
    assert_true(build_end_judge(&end, &refused, &log, &error) && refused);
    assert_string_equal(log, "/src/main.hs:1: no");
    free(log);
    string_list_clear(&environment);
    toolchain_clear(&toolchain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_toolchain_outlasts_its_language)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
