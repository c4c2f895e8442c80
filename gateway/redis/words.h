/* The words of a command, kept as Redis reads them, so that a job's many scripts cost few copies. A
 * zeroed list is empty. */
#pragma once

#include "protocol/base/buffer.h"

struct words {
    struct buffer text;
    size_t count;
};

/* A place between two words. It holds until a word is inserted before it. */
struct words_place {
    size_t offset;
    size_t count; /* of the words before it */
};

/* One word, made of the texts. */
#define words_add(words, ...) \
    words_add_joined(words, (const char *const[]){__VA_ARGS__}, \
                     COUNT_OF(((const char *const[]){__VA_ARGS__})))
void words_add_joined(struct words *words, const char *const *texts, size_t count);

struct words_place words_end(const struct words *words);
void words_insert(struct words *words, struct words_place place, const char *text);
void words_clear(struct words *words);

struct decimal {
    char text[sizeof "-9223372036854775808"];
};

struct decimal decimal_of(int64_t number);
