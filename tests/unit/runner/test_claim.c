#include "tests/unit/unit.h"

#include "protocol/runner/claim.h"

#define SHA "0123456789abcdef0123456789abcdef0123456789abcdef0123456789ABCDEF"
#define FILE_NAMED(role, id) "{\"name\":\"" role "\",\"fileId\":\"" id "\",\"sha256\":\"" SHA "\"}"

static bool read_claim(struct claim *claim, const char *job_id, const char *files)
{
    char *text = xasprintf("{\"jobId\":\"%s\",\"leaseToken\":\"t\",\"problemType\":\"p\","
                           "\"packageFileId\":\"\",\"packageSha256\":\"\",\"files\":[%s]}",
                           job_id, files);
    json_object *document = json_parse_stored(text, json_type_object);
    struct json_cache cache = {0};
    bool ok = claim_read(claim, document, &cache);

    json_cache_clear(&cache);
    json_object_put(document);
    free(text);
    return ok;
}

static void the_source_is_the_file_of_that_name_or_else_the_first(void **state)
{
    struct claim claim;

    (void)state;
    assert_true(read_claim(&claim, "j", FILE_NAMED("notes", "a") "," FILE_NAMED("source", "b")));
    assert_null(claim.defect);
    assert_null(claim.package.id);
    assert_string_equal(claim.source.id, "b");
    assert_string_equal(claim.source.sha256.hex + 58, "abcdef");
    claim_clear(&claim);

    assert_true(read_claim(&claim, "j", FILE_NAMED("notes", "a") "," FILE_NAMED("more", "b")));
    assert_string_equal(claim.source.id, "a");
    claim_clear(&claim);
}

static void an_id_cannot_be_a_path(void **state)
{
    struct claim claim;

    (void)state;
    assert_false(read_claim(&claim, "../j", FILE_NAMED("source", "a")));
    assert_true(read_claim(&claim, "j", FILE_NAMED("source", "../jobs/claim")));
    assert_contains(claim.defect, "no valid id");
    claim_clear(&claim);
}

static void it_is_written_as_it_was_read_but_for_a_new_token(void **state)
{
    json_object *document = json_parse_stored(
        "{\"jobId\":\"j\",\"leaseToken\":\"old\",\"props\":{\"language\":\"c\"},\"config\":[null],"
        "\"submissionId\":\"s\",\"problemVersionProps\":7,\"unknown\":{\"a\":1},\"files\":"
        "[" FILE_NAMED("source", "a") "]}",
        json_type_object);
    struct json_cache cache = {0};
    struct claim claim;

    (void)state;
    assert_true(claim_read(&claim, document, &cache));
    claim_replace_token(&claim, "new");
    json_set_string(document, "leaseToken", "new");
    char *text = claim_write(&claim);
    json_object *written = json_parse_stored(text, json_type_object);
    assert_true(json_object_equal(written, document));

    json_object_put(written);
    free(text);
    claim_clear(&claim);
    json_cache_clear(&cache);
    json_object_put(document);
}

static void large_props_are_kept_as_text(void **state)
{
    json_object *document = json_parse_stored(
        "{\"jobId\":\"j\",\"leaseToken\":\"t\",\"props\":{\"language\":\"c\",\"a\":[]}}",
        json_type_object);
    json_object *props = json_member(document, "props", json_type_object);
    struct json_cache cache = {0};
    struct claim claim;

    (void)state;
    for (int i = 0; i < 1000; i++)
        json_append(json_member(props, "a", json_type_array), json_new_object());
    assert_true(claim_read(&claim, document, &cache));
    assert_string_equal(claim.language, "c");
    assert_int_equal(json_object_object_length(claim.props), 0);
    char *text = claim_write(&claim);
    json_object *written = json_parse_stored(text, json_type_object);
    assert_true(json_object_equal(written, document));

    json_object_put(written);
    free(text);
    claim_clear(&claim);
    json_cache_clear(&cache);
    json_object_put(document);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_source_is_the_file_of_that_name_or_else_the_first),
        cmocka_unit_test(an_id_cannot_be_a_path),
        cmocka_unit_test(it_is_written_as_it_was_read_but_for_a_new_token),
        cmocka_unit_test(large_props_are_kept_as_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
