/* The Server's answer to a claim. */
#include "protocol/runner/claim.h"

#include "protocol/base/text.h"
#include "tests/fuzz/support/invariants.h"

#define NEW_TOKEN "another"

/* Ids go into URLs, the keys of Redis and the names of files. */
static void check_id(const char *id)
{
    assert(text_is_made_of(id, TEXT_ALPHANUMERIC "-_", KIB));
}

static void check_file(const struct stored_file *file)
{
    check_id(file->id);
    assert(text_is_made_of(file->sha256.hex, "0123456789abcdef", 64));
    assert(strlen(file->sha256.hex) == 64);
}

static void check_claim(const struct claim *claim)
{
    check_id(claim->job_id);
    check_id(claim->submission_id);
    assert(claim->lease_token && claim->problem_type && claim->file_name);
    if (!claim->defect)
        check_file(&claim->source);
    if (claim->package.id)
        check_file(&claim->package);
}

/* After a restart the job is read from its text, and must be the same job. */
static void check_restored(const struct claim *claim, struct json_cache *cache)
{
    char *text = claim_write(claim);
    json_object *document = json_parse_stored(text, json_type_object);
    struct claim restored;
    bool is_read = claim_read(&restored, document, cache);

    assert(is_read);
    json_object_put(document);
    free(text);
    assert(text_equal(restored.job_id, claim->job_id));
    assert(text_equal(restored.lease_token, claim->lease_token));
    assert(text_equal(restored.language, claim->language));
    assert(text_equal(restored.file_name, claim->file_name));
    assert(text_equal(restored.source.id, claim->source.id));
    assert(text_equal(restored.package.id, claim->package.id));
    assert(text_equal(restored.defect, claim->defect));
    assert(text_equal(json_print(restored.config), json_print(claim->config)));
    claim_clear(&restored);
}

bool fuzz_one(struct input input)
{
    struct json_cache cache = {0};
    struct error error = {0};
    struct claim claim;
    json_object *document = json_parse(input.bytes, input.length, &error);
    bool is_read = document && claim_read(&claim, document, &cache);
    bool is_taken = is_read && !claim.defect;

    if (!document)
        check_sentence(error.text);
    json_object_put(document); /* the claim owns all that it points to */
    if (is_read) {
        check_claim(&claim);
        check_restored(&claim, &cache);
        claim_replace_token(&claim, NEW_TOKEN);
        check_restored(&claim, &cache);
        claim_clear(&claim);
    }
    json_cache_clear(&cache);
    return is_taken;
}
