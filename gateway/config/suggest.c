#include "gateway/config/suggest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "protocol/problem/language.h"

#define COMPARED_BYTES 64

/* Levenshtein's distance, blind to letter case. */
static size_t distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, COMPARED_BYTES);
    size_t b_length = strnlen(b, COMPARED_BYTES);
    size_t row[COMPARED_BYTES + 1];

    for (size_t j = 0; j < COUNT_OF(row); j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 0; j < b_length; j++) {
            bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
            size_t by_replacing = diagonal + differ;
            size_t by_adding = MIN(row[j], row[j + 1]) + 1;

            diagonal = row[j + 1];
            row[j + 1] = MIN(by_replacing, by_adding);
        }
    }
    return row[b_length];
}

struct error suggest_all(const struct string_list *known)
{
    char *all = string_list_join(known, ", ");
    struct error remedy;

    error_write(&remedy, "use one of: %s", all);
    free(all);
    return remedy;
}

struct error suggest_nearest(const char *word, const struct string_list *known)
{
    struct error remedy = suggest_all(known);
    size_t least = SIZE_MAX;

    for (size_t i = 0; i < known->count; i++) {
        const char *candidate = known->items[i];
        size_t edits = distance(word, candidate);
        size_t longer = MAX(strnlen(word, COMPARED_BYTES), strlen(candidate));

        /* Two edits are two swapped letters, which is near unless they are the whole word. */
        if (edits < least && edits <= MAX(2, longer / 2) && edits < strlen(word)) {
            least = edits;
            error_write(&remedy, "did you mean \"%s\"?", candidate);
        }
    }
    return remedy;
}

/* As "C" starts "C11 (GCC)", and neither "C++17 (GCC)" nor "cpp17-gcc". */
static bool starts_with_word(const char *text, const char *word)
{
    size_t length = strlen(word);

    return strncasecmp(text, word, length) == 0 && !isalpha((unsigned char)text[length]) &&
           text[length] != '+' && text[length] != '#';
}

struct error suggest_language(const char *word, const struct string_list *ids)
{
    struct string_list alike = {0};
    struct error remedy;

    for (size_t i = 0; i < ids->count; i++) {
        const struct language *language = language_find_built_in(ids->items[i]);

        if (starts_with_word(ids->items[i], word) ||
            (language && starts_with_word(language->label, word)))
            string_list_add(&alike, ids->items[i]);
    }
    if (alike.count == 1)
        error_write(&remedy, "did you mean \"%s\"?", alike.items[0]);
    else
        remedy = suggest_nearest(word, alike.count ? &alike : ids);
    string_list_clear(&alike);
    return remedy;
}
