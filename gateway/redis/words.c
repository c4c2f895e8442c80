#include "gateway/redis/words.h"

#include <string.h>
#include <sys/param.h>

#define FIRST_BYTES 1000 /* enough for most */
#define FRAME_BYTES (sizeof "$\r\n\r\n" + sizeof(struct decimal))

/* printf() would take longer than all the rest of a word. */
struct decimal decimal_of(int64_t number)
{
    struct decimal decimal = {"-"};
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    size_t end = (number < 0) + 1;

    for (uint64_t higher = rest / 10; higher; higher /= 10)
        end++;
    do {
        decimal.text[--end] = (char)('0' + rest % 10);
    } while (rest /= 10);
    return decimal;
}

void words_add_joined(struct words *words, const char *const *texts, size_t count)
{
    struct buffer *text = &words->text;
    size_t length = 0;

    for (size_t i = 0; i < count; i++)
        length += strlen(texts[i]);
    buffer_reserve(text, MAX(text->length + length + FRAME_BYTES, FIRST_BYTES));
    char *end = text->data + text->length;

    end = stpcpy(stpcpy(stpcpy(end, "$"), decimal_of((int64_t)length).text), "\r\n");
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, texts[i]);
    text->length = (size_t)(stpcpy(end, "\r\n") - text->data);
    words->count++;
}

struct words_place words_end(const struct words *words)
{
    return (struct words_place){words->text.length, words->count};
}

void words_insert(struct words *words, struct words_place place, const char *text)
{
    struct words word = {0};
    size_t later_bytes = words->text.length - place.offset;

    words_add(&word, text);
    buffer_add(&words->text, word.text.data, word.text.length);
    char *at = words->text.data + place.offset;

    memmove(at + word.text.length, at, later_bytes);
    memcpy(at, word.text.data, word.text.length);
    words->count++;
    words_clear(&word);
}

void words_clear(struct words *words)
{
    buffer_clear(&words->text);
    words->count = 0;
}
