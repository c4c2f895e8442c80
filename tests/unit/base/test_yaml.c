#include "tests/unit/unit.h"

#include "protocol/base/buffer.h"
#include "protocol/base/yaml.h"

static struct yaml_value *read_text(const char *text)
{
    struct error error;
    int line;
    struct yaml_value *root = yaml_read(text, strlen(text), &line, &error);

    if (!root)
        fail_msg("line %d: %s", line, error.text);
    return allocated(root);
}

static void assert_refused(const char *text, int expected_line, const char *reason)
{
    struct error error;
    int line;

    assert_null(yaml_read(text, strlen(text), &line, &error));
    assert_contains(error.text, reason);
    assert_int_equal(line, expected_line);
}

static void values_keep_their_order_lines_and_quoting(void **state)
{
    struct yaml_value *root = read_text("\xEF\xBB\xBF"
                                        "z: 1\r\n# note\r\na:\r\n  - '2'\r\n  - !!str 3\r\n");
    const struct yaml_value *list = yaml_member(root, "a");

    (void)state;
    assert_int_equal(root->count, 2);
    assert_string_equal(root->children[0].key, "z");
    assert_string_equal(root->children[0].text, "1");
    assert_true(root->children[0].plain);
    assert_int_equal(list->kind, YAML_KIND_LIST);
    assert_int_equal(list->line, 3);
    assert_int_equal(list->children[1].line, 5);
    assert_false(list->children[0].plain);
    assert_false(list->children[1].plain);
    assert_null(yaml_member(root, "b"));
    assert_null(yaml_member(list, "a"));
    yaml_value_free(root);
}

static void null_has_several_spellings(void **state)
{
    static const char *const nulls[] = {"", "# nothing\n", "---\n", "~", "null", "NULL"};
    static const char *const others[] = {"''", "'null'", "a: b:\u00A0c", "nil", "[]", "{}"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(nulls) + COUNT_OF(others); i++) {
        bool is_null = i < COUNT_OF(nulls);
        struct yaml_value *root = read_text(is_null ? nulls[i] : others[i - COUNT_OF(nulls)]);

        assert_int_equal(yaml_is_null(root), is_null);
        yaml_value_free(root);
    }
}

static void an_alias_is_a_copy_of_the_latest_anchor(void **state)
{
    struct yaml_value *root =
        read_text("a: &x {k: [1, 2]}\nb: *x\nc: &x [&x inner]\nd: *x\n&key e: *key\n");

    (void)state;
    assert_string_equal(yaml_member(yaml_member(root, "b"), "k")->children[1].text, "2");
    assert_int_equal(yaml_member(root, "b")->line, 2);
    assert_string_equal(yaml_member(root, "d")->text, "inner");
    assert_string_equal(yaml_member(root, "e")->text, "e");
    yaml_value_free(root);
}

static void mistakes_are_placed_and_explained(void **state)
{
    (void)state;
    assert_refused("a:\n\tb: 1\n", 2, "a tab indents this line");
    assert_refused("a: 1\n \tb: 1\n", 2, "a tab indents this line");
    assert_refused("a: 1\nb: 2\na: 3\n", 3, "\"a\" is already on line 1");
    assert_refused("a: b: c\n", 1, "in quotes");
    assert_refused("a:\u00A0b\nc: 1\n", 1, "no-break space");
    assert_refused("a: 1\nb:\u00A0c\nd: 1\n", 2, "no-break space");
    assert_refused("a:\n  b:\u00A0c\n", 2, "no-break space follows");
    assert_refused("a:\n\u00A0\u00A0b: c\n", 2, "no-break space indents");
    assert_refused("```yaml\na: 1\n```\n", 1, "Markdown fence");
    assert_refused("a: 1\n```\n", 2, "Markdown fence");
    assert_refused("a: @b\n", 1, "in quotes");
    assert_refused("a:\n    b: 1\n  c: 2\n", 3, "check the indentation");
    assert_refused("a: 1\nb: 'open\n", 3, "starts on line 2");
    assert_refused("a: 1\n---\nb: 2\n", 2, "second document");
    assert_refused("a: 1\nb: \xFF\n", 2, "UTF-8");
    assert_refused("a: \"x\\0y\"\n", 1, "NUL");
    assert_refused("[a]: 1\n", 1, "a key must be a text");
    assert_refused("a: 1\nb: *x\n", 2, "this alias has no anchor");
    assert_refused("a: 1\npassword: !secret\n", 2, "in quotes");
    assert_refused("a: 1\npassword: !abc def\n", 2, "in quotes");
    assert_refused("a: 1\npassword: ! def\n", 2, "in quotes");
    assert_refused("a: 1\npassword: !!binary ZGVm\n", 2, "tag");
    assert_refused("a: 1\npassword: !abc 'def'\n", 2, "tag");
    assert_refused("a: 1\n!abc b: 2\n", 2, "tag");
    assert_refused("a: 1\nb: !include [c]\n", 2, "tag");
    assert_refused("a: 1\nb: !!str {c: d}\n", 2, "tag");
    assert_refused("a: 1\npassword: &secret\n", 2, "in quotes");
    assert_refused("a: &x\n  - *x\n", 2, "inside the value that it names");
}

static void utf16_is_refused_by_name(void **state)
{
    static const char text[] = "\xFF\xFEk\0:\0";
    struct error error;
    int line;

    (void)state;
    assert_null(yaml_read(text, sizeof text - 1, &line, &error));
    assert_contains(error.text, "UTF-16");
}

static void add_nested_lists(struct buffer *text, int depth, const char *core)
{
    for (int i = 0; i < depth; i++)
        buffer_add_text(text, "[");
    buffer_add_text(text, core);
    for (int i = 0; i < depth; i++)
        buffer_add_text(text, "]");
}

static void depth_is_bounded_through_aliases_too(void **state)
{
    struct buffer text = {0};

    (void)state;
    add_nested_lists(&text, YAML_MAX_DEPTH, "");
    yaml_value_free(read_text(text.data));
    buffer_clear(&text);

    add_nested_lists(&text, 100000, "");
    assert_refused(text.data, 1, "levels deep");
    buffer_clear(&text);

    buffer_add_text(&text, "a: &a ");
    add_nested_lists(&text, 20, "");
    buffer_add_text(&text, "\nb: ");
    add_nested_lists(&text, 20, "*a");
    assert_refused(text.data, 2, "levels deep");
    buffer_clear(&text);
}

static void aliases_cannot_multiply_without_bound(void **state)
{
    struct buffer text = {0};

    (void)state;
    buffer_add_text(&text, "[&a0 x");
    for (int i = 0; i < 25; i++)
        buffer_printf(&text, ", &a%d [*a%d, *a%d, *a%d]", i + 1, i, i, i);
    assert_refused(text.data, 1, "more than 200000 values");
    buffer_clear(&text);

    buffer_printf(&text, "[&a %0100000d", 0);
    for (int i = 0; i < 1000; i++)
        buffer_add_text(&text, ", *a");
    assert_refused(text.data, 1, "MiB of text");
    buffer_clear(&text);
}

static void a_repeated_key_is_found_among_many(void **state)
{
    struct buffer text = {0};

    (void)state;
    for (int i = 0; i < 90000; i++)
        buffer_printf(&text, "key%d: 1\n", i);
    buffer_add_text(&text, "key7: 2\n");
    assert_refused(text.data, 90001, "\"key7\" is already on line 8");
    buffer_clear(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_keep_their_order_lines_and_quoting),
        cmocka_unit_test(null_has_several_spellings),
        cmocka_unit_test(an_alias_is_a_copy_of_the_latest_anchor),
        cmocka_unit_test(mistakes_are_placed_and_explained),
        cmocka_unit_test(utf16_is_refused_by_name),
        cmocka_unit_test(depth_is_bounded_through_aliases_too),
        cmocka_unit_test(aliases_cannot_multiply_without_bound),
        cmocka_unit_test(a_repeated_key_is_found_among_many),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
