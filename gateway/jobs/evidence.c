#include "gateway/jobs/evidence.h"

#include <string.h>

#include "protocol/base/buffer.h"
#include "protocol/base/text.h"

#define MAX_DETAILS_BYTES ((size_t)(2 * MIB)) /* they are parsed on the loop */
#define MAX_OUTCOMES 16
#define MAX_WORD_BYTES 64

json_object *evidence_of_claim(const struct claim *claim)
{
    json_object *evidence = json_new_object();
    char *version = json_member_text(claim->problem, "problemVersionId", MAX_WORD_BYTES);

    json_set_string(evidence, "sourceSha256", claim->source.id ? claim->source.sha256.hex : NULL);
    json_set_string(evidence, "packageSha256",
                    claim->package.id ? claim->package.sha256.hex : NULL);
    json_set_string(evidence, "problemVersionId", version);
    free(version);
    return evidence;
}

static void add_limits(json_object *facts, json_object *stated)
{
    static const char *const names[] = {"timeMs", "memoryBytes"};
    json_object *limits = json_new_object();
    int64_t amount;

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (json_member_int(stated, names[i], &amount))
            json_set_int(limits, names[i], amount);
    if (json_object_object_length(limits) > 0)
        json_set(facts, "limits", json_object_get(limits));
    json_object_put(limits);
}

static const char *outcome_of(json_object *test)
{
    const char *reason = json_member_string(test, "reason");
    double score = 0, max_score = 0;

    json_member_number(test, "score", &score);
    json_member_number(test, "maxScore", &max_score);
    if (reason && text_is_made_of(reason, TEXT_ALPHANUMERIC, MAX_WORD_BYTES))
        return reason;
    if (text_equal(json_member_string(test, "status"), "SKIPPED"))
        return "skipped";
    if (!text_equal(json_member_string(test, "status"), "OK"))
        return "notPassed";
    return score > 0 && score < max_score ? "partlyPassed" : "passed";
}

static void add_outcomes(json_object *facts, json_object *tests)
{
    struct {
        const char *outcome;
        struct buffer names;
    } lists[MAX_OUTCOMES] = {0};
    size_t count = 0;

    for (size_t i = 0; i < json_object_array_length(tests); i++) {
        json_object *test = json_object_array_get_idx(tests, i);
        char *name = json_member_text(test, "no", MAX_WORD_BYTES);
        const char *outcome = outcome_of(test);
        size_t at = 0;

        while (at < count && !text_equal(lists[at].outcome, outcome))
            at++;
        if (name && at < MAX_OUTCOMES) {
            count += at == count;
            lists[at].outcome = outcome;
            buffer_printf(&lists[at].names, "%s%s", lists[at].names.length ? " " : "", name);
        }
        free(name);
    }

    json_object *outcomes = count ? json_new_object() : NULL;
    for (size_t at = 0; at < count; at++) {
        json_set_string(outcomes, lists[at].outcome, buffer_text(&lists[at].names));
        buffer_clear(&lists[at].names);
    }
    json_set(facts, "outcomes", outcomes);
}

void evidence_add_tests(json_object *facts, const char *details)
{
    struct error ignored;
    size_t length = details ? strlen(details) : 0;
    json_object *document =
        length && length <= MAX_DETAILS_BYTES ? json_parse(details, length, &ignored) : NULL;
    json_object *tests = json_member(document, "tests", json_type_array);

    add_limits(facts, json_member(document, "limits", json_type_object));
    if (tests)
        add_outcomes(facts, tests);
    json_object_put(document);
}
