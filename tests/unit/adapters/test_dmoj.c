#include "tests/unit/unit.h"

#include <sys/param.h>

#include "adapters/dmoj/frame.h"
#include "adapters/dmoj/transcript.h"

#define BEGIN "{'name':'grading-begin'}"
#define END "{'name':'grading-end'}"
#define BATCH(cases) "{'name':'batch-begin'}," cases ",{'name':'batch-end'}"
#define CASE(position, status, points, total) \
    "{'name':'test-case-status','cases':[{'position':" #position ",'status':" #status \
    ",'time':0.5,'memory':9,'points':" #points ",'total-points':" #total "}]}"

/* `packets` are JSON with single quotes, and commas between them. */
static bool conclude(const char *packets, struct result *result, struct error *error)
{
    char *text = xasprintf("[%s]", packets);
    struct transcript transcript = {0};

    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    json_object *list = json_parse_stored(text, json_type_array);
    bool ok = true;

    assert_non_null(list);
    for (size_t i = 0; ok && i < json_object_array_length(list); i++)
        ok = transcript_add(&transcript, json_object_array_get_idx(list, i), error);
    assert_true(!ok || transcript_has_ended(&transcript));
    ok = ok && transcript_conclude(&transcript, (struct run_limits){0}, NULL, result, error);
    transcript_clear(&transcript);
    json_object_put(list);
    free(text);
    return ok;
}

static void adds_up_cases_and_batches(void **state)
{
    static const struct {
        const char *packets, *verdict;
        double score, max_score;
    } examples[] = {
        {BEGIN "," CASE(1, 0, 0.5, 2) "," END, "Partial", 0.5, 2},
        {"{'name':'compile-error','log':'compiler timed out (> 30 seconds)'}", "Compilation error",
         0, 1},
        {"{'name':'compile-error','log':'3 | // write: No space left on device'}",
         "Compilation error", 0, 1},
        {BEGIN "," CASE(1, 1, 0, 0) "," END, "Wrong answer", 0, 1},
        {BEGIN "," CASE(1, 1, 0, 0) "," CASE(2, 32, 0, 5) "," END, "Wrong answer", 0, 5},
        {BEGIN "," CASE(1, 5, 0, 1) "," CASE(2, 1, 0, 1) "," END, "Time limit exceeded", 0, 2},
        {BEGIN "," BATCH(CASE(1, 0, 9, 9) "," CASE(2, 0, 3, 9)) "," CASE(3, 0, 1, 1) "," END,
         "Partial", 4, 10},
        {BEGIN ",{'name':'news'}," BATCH("{'name':'news'}") "," CASE(1, 0, 1, 1) "," END,
         "Accepted", 1, 1},
    };
    struct result result = {0};
    struct error error;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        assert_true(conclude(examples[i].packets, &result, &error));
        assert_string_equal(result.verdict, examples[i].verdict);
        assert_float_equal(result.score, examples[i].score, 0);
        assert_float_equal(result.max_score, examples[i].max_score, 0);
    }
    result_clear(&result);
}

static void gives_no_verdict_for_what_is_odd(void **state)
{
    static const char *const examples[][2] = {
        {END, "grading-end out of turn"},
        {BEGIN "," END, "no test cases"},
        {BEGIN "," CASE(2, 0, 1, 1), "case 1: it is missing"},
        {BEGIN "," CASE(1, 0, 1, 1) "," CASE(1, 0, 1, 1), "case 2: it is missing"},
        {BEGIN "," CASE(1, 129, 0, 1), "status 129"},
        {BEGIN "," CASE(1, 33, 0, 1), "status 33"},
        {BEGIN "," CASE(1, -1, 0, 1), "status -1"},
        {BEGIN "," CASE(1, null, 1, 1), "no status"},
        {BEGIN "," CASE(1, 0, 2, 1), "2 points of 1"},
        {BEGIN "," CASE(1, 0, NaN, 1), "\"points\""},
        {BEGIN "," CASE(1, 0, 1, -1), "\"total-points\""},
        {BEGIN ",{'name':'test-case-status'}", "without cases"},
        {BEGIN ",{'name':'batch-begin'}," CASE(1, 0, 1, 1) "," END, "grading-end out of turn"},
        {BEGIN ",{'name':'compile-error','log':'x'}", "compile-error out of turn"},
        {"{'name':'grading-begin','pretested':true}", "pretests"},
        {"{'name':'compile-error','log':'\\u001b[m\\r\\n'}", "without a message"},
        {BEGIN "," CASE(1, 0, 0, 0) "," END, "0 points of 0"},
        {"{'name':'compile-error'}", "without a log"},
        {"{'name':'internal-error'}", "no message"},
    };
    struct result result = {0};
    struct error error;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        assert_false(conclude(examples[i][0], &result, &error));
        assert_contains(error.text, examples[i][1]);
        assert_null(result.verdict);
    }
}

static void takes_terminal_codes_out_of_a_log(void **state)
{
    struct result result = {0};
    struct error error;

    (void)state;
    assert_true(conclude("{'name':'compile-error','log':'\\u001b[01;31ma\\u001b[K\\r\\n"
                         "\\u001b]8;;x\\u0007b\\u001b]8;;\\u001b\\\\c\\u001bd\\u001b['}",
                         &result, &error));
    assert_string_equal(result.log, "a\nbcd");
    result_clear(&result);
}

static json_object *read_frame(const struct buffer *frame, struct frame_limits limits)
{
    const uint8_t *bytes = (const uint8_t *)frame->data;
    struct error error;
    size_t length;

    if (!frame_read_header(bytes, &limits, &length, &error))
        return NULL;
    return frame_read_body(bytes + FRAME_HEADER_BYTES,
                           MIN(length, frame->length - FRAME_HEADER_BYTES), &limits, &error);
}

static json_object *random_packet(uint64_t *seed)
{
    static const char tricky[] = "\"'\\[{,a";
    json_object *packet = packet_new("any");
    size_t length = random_below(seed, 40000);
    char *text = xcalloc(length + 1, 1);

    for (size_t i = 0; i < length; i++)
        text[i] = tricky[random_below(seed, sizeof tricky - 1)];
    json_set_string(packet, "text", text);
    json_set_int(packet, "after", 1);
    free(text);
    return packet;
}

static void a_frame_is_read_back_only_whole_and_within_each_limit(void **state)
{
    uint64_t seed = 4;

    (void)state;
    for (int round = 0; round < 100; round++) {
        json_object *packet = random_packet(&seed);
        struct buffer frame = {0};

        frame_write(packet, &frame);
        size_t packed = frame.length - FRAME_HEADER_BYTES, inflated = strlen(json_print(packet));
        struct frame_limits exact = {packed, inflated, 4, 0};
        json_object *copy = read_frame(&frame, exact);

        assert_true(json_object_equal(copy, packet));
        assert_null(read_frame(&frame, (struct frame_limits){packed - 1, inflated, 4, 0}));
        assert_null(read_frame(&frame, (struct frame_limits){packed, inflated - 1, 4, 0}));
        assert_null(read_frame(&frame, (struct frame_limits){packed, inflated, 3, 0}));
        frame.length -= 1 + random_below(&seed, (uint32_t)packed);
        assert_null(read_frame(&frame, exact));
        json_object_put(copy);
        json_object_put(packet);
        buffer_clear(&frame);
    }
}

static void an_outline_has_empty_lists_whatever_its_strings_hold(void **state)
{
    static const char outline[] = "{\"name\":\"[\\\"{\",\"a\":[],\"b\":{},\"key\":\"\\\\\"}";
    json_object *packet = json_parse_stored(
        "{\"name\":\"[\\\"{\",\"a\":[[\"]]\\\\\",1],{}],\"b\":{\"'}\":[2]},\"key\":\"\\\\\"}",
        json_type_object);
    struct buffer frame = {0};

    (void)state;
    frame_write(packet, &frame);
    json_object *read = read_frame(&frame, (struct frame_limits){KIB, KIB, 7, strlen(outline)});

    assert_string_equal(json_print(read), outline);
    assert_null(read_frame(&frame, (struct frame_limits){KIB, KIB, 7, strlen(outline) - 1}));
    json_object_put(read);
    json_object_put(packet);
    buffer_clear(&frame);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adds_up_cases_and_batches),
        cmocka_unit_test(gives_no_verdict_for_what_is_odd),
        cmocka_unit_test(takes_terminal_codes_out_of_a_log),
        cmocka_unit_test(a_frame_is_read_back_only_whole_and_within_each_limit),
        cmocka_unit_test(an_outline_has_empty_lists_whatever_its_strings_hold),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
