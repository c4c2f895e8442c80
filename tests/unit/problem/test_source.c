#include "tests/unit/unit.h"

#include <string.h>

#include "protocol/problem/source.h"

#define MAIN "public static void main(String[] a) {}"
#define CALLING(owner) \
    "; public static void main(java.lang.String[] $arguments) throws java.lang.Throwable { " owner \
    ".main($arguments); }"

struct example {
    const char *language;
    const char *source;
    const char *wanted; /* the source afterwards, or a part of the refusal; NULL for no change */
};

static char *prepare(const char *id, struct buffer *source)
{
    const struct language *official = language_find(id);

    return source_prepare(official ? official : language_find_unofficial(id), source);
}

static void check(const struct example *examples, size_t count, bool are_refused)
{
    for (const struct example *each = examples; each < examples + count; each++) {
        struct buffer source = {0};

        buffer_add_text(&source, each->source);
        char *refusal = prepare(each->language, &source);

        if (are_refused ? !refusal || !strstr(refusal, each->wanted) : refusal != NULL)
            fail_msg("%s\ngot: %s", each->source, refusal ? refusal : "no refusal");
        if (!are_refused)
            assert_string_equal(buffer_text(&source), each->wanted ? each->wanted : each->source);
        free(refusal);
        buffer_clear(&source);
    }
}

static void a_source_that_is_fit_stays_as_it_is(void **state)
{
    static const struct example examples[] = {
        {"cpp", "\xEF\xBB\xBF// \xB9\n", NULL},
        {"csharp", "\xFF\xFEx", NULL},
        {"python3", "#!/bin/python\r\n# -*- coding: cp1250 -*-\r\n# \xB9", NULL},
        {"python2", "\xEF\xBB\xBF# \xC5\xBC", NULL},
        {"java", "public class Main {" MAIN "} class Other {" MAIN "}", NULL},
        {"java", "interface Main { static void main(final String... a) {} }", NULL},
        {"java", "void main() {}", NULL},
        {"java", "class Main { void broken() { }", NULL},
        {"java", "class Main {}}", NULL},
        {"java", "package a.b; import static a.b.Main.*; class Main {" MAIN "}", NULL},
        {"kotlin", "class A(val x: Int)\nfun main() { \"${\"}\"}\"; '{' } /* /* */ { */", NULL},
        {"kotlin", "val a = A::class\nval b = \"\"\"\\\"\"\"\nfun main(a: Array<String>) {}", NULL},
    };

    (void)state;
    check(examples, COUNT_OF(examples), false);
}

static void any_main_is_reached_and_no_line_moves(void **state)
{
    static const struct example examples[] = {
        {"php", "\xEF\xBB\xBF<?php", "<?php"},
        {"java", "\xEF\xBB\xBFpackage a\r\n;class Main {" MAIN "}",
         "         \r\n class Main {" MAIN "}"},
        {"java", "class B {" MAIN "}\n@X({1}) public final class A {" MAIN "} // }",
         "class B {" MAIN "}\n@X({1})        final class A {" MAIN
         "} class Main {" CALLING("A") "} // }"},
        {"java", "class Main { Object o = A.class; } class A { record B(int x) {" MAIN "} }",
         "class Main { Object o = A.class; " CALLING("A.B") "} class A { record B(int x) {" MAIN
                                                            "} }"},
        {"kotlin", "package a.b\nclass A { companion object { fun main() {} } }",
         "           \nclass A { companion object { fun main() {} } }"
         "\nfun main(arguments: Array<String>) { A.main() }\n"},
    };

    (void)state;
    check(examples, COUNT_OF(examples), false);
}

static void a_refusal_names_its_cause(void **state)
{
    static const struct example examples[] = {
        {"python3", "x = 1\r\n# coding: cp1250\r\n# \xB9", "line 3: the byte 0xB9 is not UTF-8"},
        {"python2", "# \xC5\xBC", "line 1: the byte 0xC5 is not ASCII"},
        {"rust", "\n// \xEA", "/src/main.rs, line 2"},
        {"php", "\xFF\xFE<", "UTF-16"},
        {"java", "", "no `main`"},
        {"java", "class Main { /*" MAIN "*/ String s = \"\"\"\n" MAIN "\"\"\"; }", "no `main`"},
        {"java", "class Main { public void main(String[] a) {} }", "no `main`"},
        {"java", "class Main { static void main(String[] a) {} }", "no `main`"},
        {"java", "class Main { public static void main(String a) {} }", "no `main`"},
        {"java", "class A {" MAIN "} class B {" MAIN "}", "more than one `main`, in A and in B"},
        {"kotlin", "class A { fun main() {} }", "no `main`"},
    };

    (void)state;
    check(examples, COUNT_OF(examples), true);
}

static size_t count_lines(const struct buffer *source)
{
    size_t count = 0;

    for (size_t i = 0; i < source->length; i++)
        count += source->data[i] == '\n';
    return count;
}

static void any_java_keeps_its_lines(void **state)
{
    static const char *const pieces[] = {"class A {",
                                         "public ",
                                         "class Main {",
                                         MAIN,
                                         "}",
                                         "}",
                                         "(",
                                         ")",
                                         "\n",
                                         "package ",
                                         "a.b",
                                         ";",
                                         "\"",
                                         "/*",
                                         "*/",
                                         "\"\"\"",
                                         "object B {",
                                         "${",
                                         "\\",
                                         "//",
                                         "fun main() {}",
                                         "companion object {"};
    unsigned seed = 1;

    (void)state;
    for (int round = 0; round < 20000; round++) {
        struct buffer source = {0};
        bool is_java = round % 2;

        for (int count = rand_r(&seed) % 9; count > 0; count--)
            buffer_add_text(&source, pieces[(size_t)rand_r(&seed) % COUNT_OF(pieces)]);
        size_t lines = count_lines(&source);

        free(prepare(is_java ? "java" : "kotlin", &source));
        assert_in_range(count_lines(&source), lines, is_java ? lines : lines + 2);
        buffer_clear(&source);
    }
}

static void deep_nesting_is_no_danger(void **state)
{
    static const char *const openings[] = {"object A {", "\"${", "/*", "("};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        struct buffer source = {0};

        while (source.length < MIB)
            buffer_add_text(&source, openings[i]);
        size_t length = source.length;

        free(prepare("kotlin", &source));
        assert_int_equal(source.length, length);
        buffer_clear(&source);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_source_that_is_fit_stays_as_it_is),
        cmocka_unit_test(any_main_is_reached_and_no_line_moves),
        cmocka_unit_test(a_refusal_names_its_cause),
        cmocka_unit_test(any_java_keeps_its_lines),
        cmocka_unit_test(deep_nesting_is_no_danger),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
