#include "adapters/recogniser.h"

void sighting_add_languages(struct sighting *sighting, json_object *listing,
                            bool (*has)(json_object *listing, const struct language *language))
{
    for (size_t i = 0; i < official_language_count; i++)
        if (has(listing, &official_languages[i]))
            string_list_add(&sighting->languages, official_languages[i].id);
    for (size_t i = 0; i < unofficial_language_count; i++)
        if (has(listing, &unofficial_languages[i]))
            string_list_add(&sighting->languages, unofficial_languages[i].id);
}

void sighting_clear(struct sighting *sighting)
{
    string_list_clear(&sighting->languages);
    buffer_clear(&sighting->make);
    sighting->is_locked = false;
}
