/* Most changes to a byte of JSON, YAML or XML only break its syntax, which a library checks. So
 * half of the mutations swap a whole number, word or string for an awkward one, or for another of
 * the input's own. */
#include <ctype.h>

#include "protocol/base/log.h"
#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerInitialize(const int *count, char ***arguments);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

/* clang-format off */
static const char *const awkward[] = {
    "0", "1", "-1", "2", "3", "4", "5", "6", "9", "32", "100", "101", "256", "404", "429", "503",
    "2147483647", "2147483648", "4294967296", "999999999999999999", "9223372036854775806",
    "-9223372036854775807", "18446744073709551616", "0.005", "1e-320", "1.7976931348623157e308",
    "1e999", "NaN", "1.", "null", "true", "false", "[]", "{}", "[null]", "[[]]", "[{}]", "\"\"", "\" \"",
    "\"\\u0000\"", "\"\\ud800\"", "\"\xff\"", "\"%s%n\"", "\"../x\"", "\"\\r\\n\""};
/* clang-format on */

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    log_set_level(LOG_LEVEL_ERROR);
    return 0;
}

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '.' || byte == '-' || byte == '_';
}

/* One that is at a random place, or just after it. It takes in the quotes around it. */
static struct input pick_word(const char *text, size_t size, unsigned *seed)
{
    size_t start = (size_t)rand_r(seed) % size;
    const char *colon = memchr(text + start, ':', size - start);

    if (colon && rand_r(seed) % 4) /* a value, sooner than a key */
        start = (size_t)(colon - text);
    while (start < size && !is_in_word(text[start]))
        start++;

    size_t end = start;
    while (start > 0 && is_in_word(text[start - 1]))
        start--;
    while (end < size && is_in_word(text[end]))
        end++;
    if (start > 0 && end < size && text[start - 1] == '"' && text[end] == '"' && rand_r(seed) % 4)
        return (struct input){text + start - 1, end - start + 2};
    return (struct input){text + start, end - start};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    char *text = (char *)data;

    if (size == 0 || rand_r(&seed) % 2)
        return LLVMFuzzerMutate(data, size, max_size);

    const char *value = awkward[(size_t)rand_r(&seed) % COUNT_OF(awkward)];
    struct input old = pick_word(text, size, &seed);
    struct input new =
        rand_r(&seed) % 4 ? (struct input){value, strlen(value)} : pick_word(text, size, &seed);
    size_t start = (size_t)(old.bytes - text), end = start + old.length;
    struct buffer tail = {0};

    buffer_add(&tail, new.bytes, new.length);
    buffer_add(&tail, text + end, size - end);
    if (start + tail.length <= max_size) {
        memcpy(text + start, buffer_text(&tail), tail.length);
        size = start + tail.length;
    }
    buffer_clear(&tail);
    return size;
}
