#include "tests/unit/unit.h"

#include <unistr.h>

#include "protocol/base/buffer.h"
#include "protocol/problem/policy.h"

static void assert_report(const char *language, const char *source, const char *expected)
{
    char *report = policy_check(source, strlen(source), language_find(language));

    if (!report != !expected[0] || (report && strcmp(report, expected) != 0))
        fail_msg("for\n%s\ngot\n%s\ninstead of\n%s", source, report ? report : "", expected);
    free(report);
}

static void c_is_reported_by_rule_then_name_then_place(void **state)
{
    (void)state;
    assert_report("c11-gcc",
                  "#include <asm/unistd.h>\n# include<fstream>\n#  pragma  omp\n"
                  "asm fopen popen\nstd :: system\nsystem",
                  "forbidden header <asm/unistd.h> — asm/unistd.h (line 1)\n"
                  "forbidden header <fstream> — fstream (line 2)\n"
                  "Running another program — system (line 5)\n"
                  "Running another program — system (line 6)\n"
                  "Running another program — popen (line 4)\n"
                  "Running another program — std :: system (line 5)\n"
                  "Opening a file — fopen (line 4)\n"
                  "Inline assembly — asm (line 4)\n"
                  "Changing compiler optimization — #  pragma  omp (line 3)");
}

static void python_is_reported_in_the_same_way(void **state)
{
    (void)state;
    assert_report("pypy3",
                  "sys.modules\nre.compile (x)\n  from os.path import x\nopen(0)\nimport nt",
                  "forbidden module os — os.path (line 3)\n"
                  "forbidden module nt — nt (line 5)\n"
                  "forbidden builtin open — open (line 4)\n"
                  "forbidden builtin compile — compile (line 2)\n"
                  "forbidden call — sys.modules (line 1)");
}

static void what_the_official_runner_lets_through_passes(void **state)
{
    (void)state;
    assert_report("cpp", "#include <bits/stdc++.h>\n#include <threads.h>\n#include <linux>", "");
    assert_report("cpp", "#include \"unistd.h\"\nx; #include <unistd.h>\n#include <unistd.h", "");
    assert_report("cpp", "System my_system system2 żsystem systemż remove #pragmaomp", "");
    assert_report("cpp", "int n = 1'000;\nsystem(0);", "");
    assert_report("cpp", "\"\\\" system\" '\\'' // system\n/* system", "");
    assert_report("python", "import sys, os\nimport osmosis\nx; import os\nfrom . import os", "");
    assert_report("python", "open = 3\nreopen(1)\n'''it's\nimport os\n''' # eval(\nsystem", "");
}

static void its_mistakes_are_made_too(void **state)
{
    (void)state;
    assert_report("cpp", "int x;\n\n// why\n#include <thread>\nasm",
                  "forbidden header <thread> — thread (line 2)\nInline assembly — asm (line 3)");
    assert_report("python", "x = 1\n# why\n\nimport os\neval(x)",
                  "forbidden module os — os (line 2)\nforbidden builtin eval — eval (line 5)");
    assert_report("cpp", "/*/ asm */", "Inline assembly — asm (line 1)");
    assert_report("cpp", "std/*ż*/::threads", "Creating threads — std     ::thread (line 1)");
}

static void an_unofficial_language_has_no_policy(void **state)
{
    struct language language = *language_find("cpp");

    (void)state;
    language.unofficial = true;
    assert_null(policy_check("asm", 3, &language));
}

static void planted_names_are_found_outside_comments_and_literals(void **state)
{
    static const char *const innocent[] = {"// asm\n", "/* asm\n \" */", "\"asm // \\\"\"", "'\"'",
                                           "\n",       "xasm ",          "asm_;",           "\xFF"};
    uint64_t seed = 1;

    (void)state;
    for (int round = 0; round < 300; round++) {
        struct buffer source = {0};
        struct buffer expected = {0};
        int line = 1;

        for (int i = 0; i < 40; i++) {
            const char *piece = innocent[random_below(&seed, COUNT_OF(innocent))];

            buffer_add_text(&source, piece);
            line += strchr(piece, '\n') != NULL;
            if (random_below(&seed, 20) > 0)
                continue;
            buffer_add_text(&source, "asm(");
            buffer_printf(&expected, "%sInline assembly — asm (line %d)",
                          expected.length ? "\n" : "", line);
        }
        assert_report("cpp", source.data, buffer_text(&expected));
        buffer_clear(&source);
        buffer_clear(&expected);
    }
}

static void any_bytes_give_a_report_in_utf8(void **state)
{
    static const char *const pieces[] = {"#include <linux/", ">", "\n", "\nimport os.", "\xC5", "ż",
                                         "\xE2\x80",         "'", "\\", "/*",           "*/",   ""};
    uint64_t seed = 2;
    int reports = 0;

    (void)state;
    for (int round = 0; round < 2000; round++) {
        struct buffer source = {0};

        for (int i = 0; i < 12; i++) {
            const char *piece = pieces[random_below(&seed, COUNT_OF(pieces))];

            buffer_add(&source, piece, piece[0] ? strlen(piece) : 1);
        }
        char *report =
            policy_check(source.data, source.length, language_find(round % 2 ? "cpp" : "python"));
        reports += report != NULL;
        assert_true(!report || !u8_check((uint8_t *)report, strlen(report)));
        free(report);
        buffer_clear(&source);
    }
    assert_true(reports > 100);
}

static char *check_repeated(const char *language, const char *piece, size_t count)
{
    struct buffer source = {0};

    for (size_t i = 0; i < count; i++)
        buffer_add_text(&source, piece);
    char *report = policy_check(source.data, source.length, language_find(language));
    buffer_clear(&source);
    return report;
}

static void a_hundred_matches_are_listed(void **state)
{
    char *all = check_repeated("cpp", "asm\n", 100);
    char *some = check_repeated("cpp", "asm\n", 250000);

    (void)state;
    assert_string_equal(strrchr(all, '\n'), "\nInline assembly — asm (line 100)");
    assert_memory_equal(some, all, strlen(all));
    assert_string_equal(some + strlen(all), "\nand 249900 more, not listed. Fix these first.");
    free(all);
    free(some);
}

/* In quadratic time these would not end. */
static void unfinished_directives_are_read_once(void **state)
{
    (void)state;
    assert_null(check_repeated("cpp", "\n", MIB));
    assert_null(check_repeated("python", "\n", MIB));
    assert_null(check_repeated("cpp", "#include <\n", MIB / 8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_is_reported_by_rule_then_name_then_place),
        cmocka_unit_test(python_is_reported_in_the_same_way),
        cmocka_unit_test(what_the_official_runner_lets_through_passes),
        cmocka_unit_test(its_mistakes_are_made_too),
        cmocka_unit_test(an_unofficial_language_has_no_policy),
        cmocka_unit_test(planted_names_are_found_outside_comments_and_literals),
        cmocka_unit_test(any_bytes_give_a_report_in_utf8),
        cmocka_unit_test(a_hundred_matches_are_listed),
        cmocka_unit_test(unfinished_directives_are_read_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
