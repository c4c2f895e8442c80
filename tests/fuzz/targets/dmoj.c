/* What a DMOJ judge sends of a submission. A part is a whole frame if it starts with a NUL, and
 * otherwise a packet's JSON, since changes to compressed bytes hardly ever pass their checksum. */
#include <zlib.h>

#include "adapters/dmoj/frame.h"
#include "adapters/dmoj/transcript.h"
#include "tests/fuzz/support/invariants.h"

static const struct frame_limits limits = {
    .packed_bytes = 4 * KIB, .inflated_bytes = 4 * KIB, .values = 100};

static size_t count_values(json_object *value)
{
    size_t count = 1;

    if (json_object_is_type(value, json_type_array))
        for (size_t i = 0; i < json_object_array_length(value); i++)
            count += count_values(json_object_array_get_idx(value, i));
    if (!json_object_is_type(value, json_type_object))
        return count;
    json_object_object_foreach (value, name, member) {
        (void)name;
        count += count_values(member);
    }
    return count;
}

static json_object *read_frame(struct input frame, struct error *error)
{
    const uint8_t *bytes = (const uint8_t *)frame.bytes;
    size_t length;

    if (!frame_read_header(bytes, &limits, &length, error))
        return NULL;
    assert(length <= limits.packed_bytes);
    return frame_read_body(bytes + FRAME_HEADER_BYTES,
                           MIN(length, frame.length - FRAME_HEADER_BYTES), &limits, error);
}

static json_object *read_text(struct input text, struct error *error)
{
    uLongf length = compressBound(text.length);
    Bytef *body = xcalloc(length, 1);

    compress2(body, &length, (const Bytef *)text.bytes, text.length, Z_NO_COMPRESSION);
    json_object *packet = frame_read_body(body, length, &limits, error);
    assert(!packet || text.length <= limits.inflated_bytes);
    free(body);
    return packet;
}

static bool take_part(struct transcript *transcript, struct input part, struct error *error)
{
    bool is_frame = part.length >= FRAME_HEADER_BYTES && part.bytes[0] == '\0';
    json_object *packet = is_frame ? read_frame(part, error) : read_text(part, error);

    if (!packet)
        return false;
    assert(json_member_string(packet, "name") && count_values(packet) <= limits.values);
    bool ok = transcript_add(transcript, packet, error);
    json_object_put(packet);
    return ok;
}

static void check_verdict(const struct transcript *transcript, const struct result *result)
{
    bool is_accepted = strcmp(result->verdict, "Accepted") == 0;

    check_result(result);
    assert(!result->log || !strchr(result->log, '\x1b'));
    assert(!is_accepted || (transcript->row_count > 0 && result->score == result->max_score));
    for (size_t i = 0; is_accepted && i < transcript->row_count; i++)
        assert(transcript->rows[i].reason == REASON_NONE && !transcript->rows[i].skipped);
}

bool fuzz_one(struct input input)
{
    struct transcript transcript = {0};
    struct result result = {0};
    struct error error = {0};
    bool ok = true;

    while (ok && !transcript_has_ended(&transcript))
        ok = take_part(&transcript, input_take_part(&input), &error);
    ok = ok && transcript_conclude(&transcript, (struct run_limits){0}, NULL, &result, &error);
    if (ok)
        check_verdict(&transcript, &result);
    else
        check_sentence(error.text);
    result_clear(&result);
    transcript_clear(&transcript);
    return ok;
}
