#include "adapters/recogniser.h"

void recognition_add_languages(struct recognition *recognition, json_object *listing,
                               bool (*has)(json_object *listing, const struct language *language))
{
    for (size_t i = 0; i < official_language_count; i++)
        if (has(listing, &official_languages[i]))
            string_list_add(&recognition->languages, official_languages[i].id);
    for (size_t i = 0; i < unofficial_language_count; i++)
        if (has(listing, &unofficial_languages[i]))
            string_list_add(&recognition->languages, unofficial_languages[i].id);
}

void recognition_clear(struct recognition *recognition)
{
    string_list_clear(&recognition->languages);
    buffer_clear(&recognition->make);
    recognition->is_locked = false;
}
