#include <sys/param.h>

#include "adapters/domjudge/api.h"
#include "adapters/domjudge/documents.h"
#include "tests/unit/unit.h"

static const char sample[] = " [ {\"id\":\"1\",\"name\":\"}],{\\\"\\u017c\\ud83d\\ude00ż\"} ,\n"
                             "{},{\"a\":[{\"b\":-12.5e1},null,true],\"valid\":false}]\r\n";

static bool keep(void *items, json_object *item, struct error *error)
{
    (void)error;
    json_append(items, json_object_get(item));
    return true;
}

/* In pieces of up to `piece` bytes. NULL if it is refused. */
static json_object *read_list(const char *bytes, size_t length, uint32_t piece, uint64_t *seed,
                              struct error *error)
{
    json_object *items = json_new_array();
    struct list_reader reader = {.take = keep, .context = items};
    bool ok = true;

    for (size_t at = 0, size; ok && at < length; at += size) {
        size = 1 + random_below(seed, piece);
        size = MIN(size, length - at);
        ok = list_reader_add(&reader, bytes + at, size, error);
    }
    ok = ok && list_reader_finish(&reader, error);
    list_reader_clear(&reader);
    if (!ok)
        json_object_put(items);
    return ok ? items : NULL;
}

static void a_list_is_the_same_however_it_is_cut(void **state)
{
    struct error error;
    json_object *whole = json_parse(sample, strlen(sample), &error);
    uint64_t seed = 1;

    (void)state;
    for (uint32_t round = 0; round < 1000; round++) {
        json_object *items = read_list(sample, strlen(sample), 1 + round % 100, &seed, &error);

        assert_non_null(items);
        assert_string_equal(json_print(items), json_print(whole));
        json_object_put(items);
    }
    json_object_put(whole);
}

static void what_is_not_a_whole_list_is_refused(void **state)
{
    static const char *const bad[] = {"",       "{}",   "[1]",    "[{},]",     "[,{}]",
                                      "[{}{}]", "[][]", "[]<br>", "[{\"a\"}]", "null"};
    struct error error;
    uint64_t seed = 2;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_null(read_list(bad[i], strlen(bad[i]), 9, &seed, &error));
    for (size_t length = 0; length < strlen(sample) - strlen("\r\n"); length++)
        assert_null(read_list(sample, length, 9, &seed, &error));

    char *large = xasprintf("[{\"a\":\"%*s\"}]", (int)LIST_ITEM_BYTES, "");
    assert_null(read_list(large, strlen(large), 70000, &seed, &error));
    assert_contains(error.text, "over 256 KiB");
    free(large);
}

static void a_spoilt_list_ends_and_gives_only_objects(void **state)
{
    static const char marks[] = "[]{},:\"\\ 0/\xff";
    uint64_t seed = 3;

    (void)state;
    for (int round = 0; round < 5000; round++) {
        char spoilt[sizeof sample];
        struct error error;

        memcpy(spoilt, sample, sizeof sample);
        spoilt[random_below(&seed, sizeof sample - 1)] = marks[random_below(&seed, sizeof marks)];
        json_object *items = read_list(spoilt, sizeof sample - 1, 40, &seed, &error);
        for (size_t i = 0; items && i < json_object_array_length(items); i++)
            assert_true(json_object_is_type(json_object_array_get_idx(items, i), json_type_object));
        json_object_put(items);
    }
}

static void submissions_are_read_as_each_version_writes_them(void **state)
{
    static const struct {
        const char *text, *id;
        int64_t number, time;
    } cases[] = {
        {"42", "42", 42, 0},
        {"{\"id\":\"42\",\"time\":\"1970-01-01T01:00:05.999+01:00\"}", "42", 42, 5000},
        {"{\"id\":\"7\",\"external_id\":\"7\",\"time\":\"1970-01-01T00:00:05Z\"}", "7", 0, 5000},
        {"{\"id\":\"dj-3\",\"submitid\":3,\"time\":\"1970-01-01T00:00:05\"}", "dj-3", 3, 0},
        {"{\"code\":500,\"message\":\"no\"}", NULL, 0, 0},
        {"\"error\"", NULL, 0, 0},
        {"0", NULL, 0, 0},
        {"[42]", NULL, 0, 0},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        struct domjudge_submission submission;
        json_object *document = json_parse(cases[i].text, strlen(cases[i].text), &error);

        assert_int_equal(domjudge_read_submission(document, &submission, &error), !!cases[i].id);
        if (cases[i].id) {
            assert_string_equal(submission.id, cases[i].id);
            assert_int_equal(submission.number, cases[i].number);
            assert_int_equal(submission.time, cases[i].time);
        }
        json_object_put(document);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_is_the_same_however_it_is_cut),
        cmocka_unit_test(what_is_not_a_whole_list_is_refused),
        cmocka_unit_test(a_spoilt_list_ends_and_gives_only_objects),
        cmocka_unit_test(submissions_are_read_as_each_version_writes_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
