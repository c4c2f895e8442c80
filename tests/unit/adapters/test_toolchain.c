#include "tests/unit/unit.h"

#include "adapters/shared/build_end.h"
#include "adapters/shared/toolchain.h"
#include "protocol/base/file.h"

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

static bool uses_precompiled(const char *language, const char *source, bool may)
{
    struct error error;
    struct toolchain toolchain;
    char *folder = allocated(file_make_temporary_folder(&error));
    char *path = xasprintf("%s/source", folder);

    assert_true(file_write(path, source, strlen(source), &error));
    toolchain_init(&toolchain, language_find(language));
    size_t words = toolchain.build.count;

    toolchain_use_precompiled(&toolchain,
                              &(struct program){.source_path = path, .may_use_precompiled = may});
    bool uses = toolchain.build.count > words;

    toolchain_clear(&toolchain);
    assert_true(file_remove_tree(folder, &error));
    free(path);
    free(folder);
    return uses;
}

static void only_a_first_line_takes_the_precompiled_header(void **state)
{
    (void)state;
    assert_true(uses_precompiled("cpp17-gcc", "#include <bits/stdc++.h>\r\n", true));
    assert_true(uses_precompiled("cpp20-gcc", "#include<bits/stdc++.h>", true));
    assert_false(uses_precompiled("cpp17-gcc", "#include <bits/stdc++.h>\n", false));
    assert_false(uses_precompiled("cpp17-clang", "#include <bits/stdc++.h>\n", true));
    assert_false(uses_precompiled("cpp17-gcc", "#pragma once\n#include <bits/stdc++.h>\n", true));
    assert_false(uses_precompiled("cpp17-gcc", "", true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_toolchain_outlasts_its_language),
        cmocka_unit_test(only_a_first_line_takes_the_precompiled_header)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
