#include "tests/unit/unit.h"

#include "protocol/base/buffer.h"
#include "protocol/base/json.h"

static json_object *parse(const char *text)
{
    struct error error;

    return json_parse(text, strlen(text), &error);
}

static void only_one_whole_document_is_json(void **state)
{
    static const char *const refused[] = {"", "null", "{\"a\":1}<br>", "[1,]", "{\"a\":", "{} {}"};
    struct error error;
    json_object *saved_on_windows = parse("\xEF\xBB\xBF{}\r\n");
    json_object *bare_number = parse("42");

    (void)state;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_null(parse(refused[i]));
    assert_null(json_parse("{}\0junk", 7, &error));
    assert_non_null(saved_on_windows);
    json_object_put(saved_on_windows);
    assert_int_equal(json_object_get_int(bare_number), 42);
    json_object_put(bare_number);
}

static void only_one_byte_order_mark_is_skipped(void **state)
{
    struct buffer text = {0};

    (void)state;
    for (int i = 0; i < 1000000; i++)
        buffer_add_text(&text, "\xEF\xBB\xBF");
    buffer_add_text(&text, "{}");
    assert_null(parse(text.data));
    buffer_clear(&text);
}

static void text_may_be_in_any_script(void **state)
{
    static const char text[] = "{\"żółć\":[\"ż\\\"é\\n\",1,\"😀\"]}";
    static const char *const refused[] = {"[\"ż\",]", "[ż]",          "{}ż",          "1ż",   "\"ż",
                                          "[\"ż\"]ż", "[\"ż\\\\\",]", "[\"ż\\\"\",]", "\"ż\\"};
    json_object *object = parse(text);

    (void)state;
    assert_string_equal(json_print(object), text);
    json_object_put(object);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_null(parse(refused[i]));
}

static void a_member_of_another_type_is_not_read(void **state)
{
    json_object *object = parse("{\"text\":\"12\",\"nul\":\"a\\u0000b\",\"real\":1.5,"
                                "\"null\":null,\"whole\":7}");
    int64_t whole;
    double real;

    (void)state;
    assert_false(json_member_int(object, "text", &whole));
    assert_false(json_member_int(object, "real", &whole));
    assert_false(json_member_int(object, "absent", &whole));
    assert_false(json_member_int(NULL, "whole", &whole));
    assert_false(json_has(object, "null"));
    assert_null(json_member_string(object, "nul"));
    assert_null(json_member_string(object, "whole"));
    assert_true(json_member_number(object, "whole", &real) && real == 7);
    json_object_put(object);
}

static void a_number_that_does_not_fit_is_not_read(void **state)
{
    static const char *const texts[] = {"{\"n\":NaN}", "{\"n\":1e999}"};
    double real;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        json_object *object = parse(texts[i]);

        assert_false(json_member_number(object, "n", &real));
        json_object_put(object);
    }
}

static void an_integer_beyond_64_bits_keeps_its_digits(void **state)
{
    static const char *const integers[] = {"18446744073709551615", "18446744073709551616",
                                           "-9223372036854775808", "-9223372036854775809",
                                           "123456789012345678901234567890"};
    int64_t whole;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(integers); i++) {
        const char *n = integers[i];
        char *text =
            xasprintf("{\"n\":%s,\"ż\\\"%s\":[\"\\\\\",%s,%s.5,%se2,1e-%s,1e0],\"last\":7}", n, n,
                      n, n, n, n + (*n == '-'));
        json_object *object = parse(text), *bare = parse(n);

        assert_string_equal(json_print(object), text);
        assert_string_equal(json_print(bare), n);
        assert_false(json_member_int(object, "n", &whole));
        assert_true(json_member_int(object, "last", &whole) && whole == 7);
        json_object_put(object);
        json_object_put(bare);
        free(text);
    }
    assert_null(parse("[123456789012345678901234567890,]"));
    assert_null(parse("123456789012345678901234567890 1"));
}

static void it_writes_what_the_server_can_read(void **state)
{
    json_object *object = json_new_object();

    (void)state;
    json_set_number(object, "a", 0.1);
    json_set_number(object, "b", 50);
    json_set_string(object, "c", "x/\xFF");
    json_set_string(object, "d", NULL);
    assert_string_equal(json_print(object), "{\"a\":0.1,\"b\":50.0,\"c\":\"x/\uFFFD\"}");
    json_object_put(object);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_one_whole_document_is_json),
        cmocka_unit_test(only_one_byte_order_mark_is_skipped),
        cmocka_unit_test(text_may_be_in_any_script),
        cmocka_unit_test(a_member_of_another_type_is_not_read),
        cmocka_unit_test(a_number_that_does_not_fit_is_not_read),
        cmocka_unit_test(an_integer_beyond_64_bits_keeps_its_digits),
        cmocka_unit_test(it_writes_what_the_server_can_read),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
