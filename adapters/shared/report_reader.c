#include "adapters/shared/report_reader.h"

#include <endian.h>
#include <string.h>

#include "adapters/shared/stream.h"
#include "adapters/shared/toolchain.h"
#include "protocol/base/text.h"

#define BASE64URL_DIGITS TEXT_ALPHANUMERIC "-_"
#define STEP_DIGITS (4 * 4096)
#define MAX_BYTES_BESIDE_REPORT MIB
#define LARGEST_NUMBER (INT64_C(1) << 48) /* far above any size or time, and safe to scale */

static const enum run_status statuses[ENDING_COUNT] = {
    [ENDING_EXITED] = RUN_EXITED,
    [ENDING_SIGNALLED] = RUN_SIGNALLED,
    [ENDING_MEMORY_LIMIT] = RUN_MEMORY_LIMIT,
    [ENDING_CPU_LIMIT] = RUN_CPU_LIMIT,
    [ENDING_WALL_LIMIT] = RUN_WALL_LIMIT,
    [ENDING_IDLE_LIMIT] = RUN_IDLE_LIMIT,
    [ENDING_OUTPUT_LIMIT] = RUN_OUTPUT_LIMIT,
};

/* Stops before the first byte that is no digit. A report that is damaged fails at its seal. */
static void decode_report(FILE *answer, FILE *report)
{
    char digits[STEP_DIGITS + 1];
    uint8_t bytes[STEP_DIGITS];
    size_t got, count, length;

    do {
        got = fread(digits, 1, STEP_DIGITS, answer);
        digits[got] = '\0';
        count = strspn(digits, BASE64URL_DIGITS);
        if (sodium_base642bin(bytes, sizeof bytes, digits, count, NULL, &length, NULL,
                              sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0)
            fwrite(bytes, 1, length, report);
    } while (count == STEP_DIGITS);
    fseeko(answer, -(off_t)(got - count), SEEK_CUR);
}

static bool take_apart(FILE *answer, FILE *report, struct buffer *rest, struct error *error)
{
    for (int byte, before = EOF; (byte = getc(answer)) != EOF; before = byte) {
        if (rest->length == MAX_BYTES_BESIDE_REPORT)
            return error_set(error, "the answer is long, and is not the launcher's report");
        buffer_add(rest, &(char){(char)byte}, 1);
        if (before == '"' && byte == WIRE_REPORT_MARK)
            decode_report(answer, report);
    }
    return true;
}

bool report_extract(const char *answer_path, const char *report_path, struct buffer *rest,
                    struct error *error)
{
    FILE *answer = stream_open(answer_path, "re", error);

    if (!answer)
        return false;
    FILE *report = stream_open(report_path, "we", error);
    bool ok = report && stream_close(report, take_apart(answer, report, rest, error), error);

    fclose(answer);
    return ok;
}

bool report_is_sealed(FILE *report, int64_t sealed_bytes, const uint8_t key[WIRE_KEY_BYTES])
{
    uint8_t due[WIRE_DIGEST_BYTES], found[WIRE_DIGEST_BYTES];
    crypto_generichash_state hash;
    struct error ignored;

    crypto_generichash_init(&hash, key, WIRE_KEY_BYTES, sizeof due);
    if (!stream_part(report, sealed_bytes, stream_to_hash, &hash, &ignored))
        return false;
    crypto_generichash_final(&hash, due, sizeof due);
    return fread(found, sizeof found, 1, report) == 1 &&
           sodium_memcmp(due, found, sizeof due) == 0 && fseeko(report, 0, SEEK_SET) == 0;
}

bool report_next_record(FILE *report, struct record *record)
{
    int64_t *numbers[] = {&record->kind,       &record->length,  &record->ending,
                          &record->code,       &record->time_ms, &record->memory_bytes,
                          &record->whole_bytes};

    if (fread(record, sizeof *record, 1, report) != 1)
        return false;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        *numbers[i] = (int64_t)le64toh((uint64_t)*numbers[i]);
        if (*numbers[i] < 0 || *numbers[i] > LARGEST_NUMBER)
            return false;
    }
    return record->ending < ENDING_COUNT &&
           (record->kind == RECORD_DAMAGED || record->code <= UINT8_MAX);
}

bool report_out_of_place(struct error *error)
{
    return error_set(error, "the launcher's report has a record that is out of place");
}

bool report_save_bytes(FILE *report, const struct record *record, const char *path,
                       const char *mode, struct error *error)
{
    FILE *to = stream_open(path, mode, error);

    if (!to)
        return false;
    bool ok = stream_part(report, record->length, stream_to_file, to, error);
    return stream_close(to, ok, error);
}

bool report_take_messages(FILE *report, const struct record *record, char **messages,
                          struct error *error)
{
    struct buffer raw = {0};
    bool ok = stream_part(report, record->length, stream_to_buffer, &raw, error);

    *messages = text_clean(buffer_text(&raw), raw.length, BUILD_LOG_BYTES);
    buffer_clear(&raw);
    return ok;
}

struct run_result record_result(const struct record *record)
{
    return (struct run_result){.status = statuses[record->ending],
                               .exit_code = record->ending == ENDING_EXITED ? (int)record->code : 0,
                               .signal = record->ending == ENDING_SIGNALLED ? (int)record->code : 0,
                               .time_ms = record->time_ms,
                               .memory_bytes = record->memory_bytes};
}
