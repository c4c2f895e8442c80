/* Jobe lists its languages to anyone, as pairs of a name and a version. */
#include "adapters/jobe/jobe.h"
#include "adapters/recogniser.h"
#include "protocol/base/text.h"

static const struct {
    const char *name, *tool;
} tools[] = {{"c", "gcc"},   {"cpp", "g++"},    {"java", "javac"},      {"nodejs", "node"},
             {"php", "php"}, {"pascal", "fpc"}, {"python2", "python2"}, {"python3", "python3"}};

static const char *name_in(json_object *pair)
{
    bool is_pair =
        json_object_is_type(pair, json_type_array) && json_object_array_length(pair) == 2;

    return is_pair ? json_object_get_string(json_object_array_get_idx(pair, 0)) : NULL;
}

static bool has_language(json_object *pairs, const struct language *language)
{
    for (size_t i = 0; i < json_object_array_length(pairs); i++)
        for (size_t t = 0; t < COUNT_OF(tools); t++)
            if (text_equal(name_in(json_object_array_get_idx(pairs, i)), tools[t].name) &&
                text_equal(language->tool, tools[t].tool))
                return true;
    return false;
}

static bool read_languages(const struct http_answer *answer, json_object *pairs,
                           struct sighting *sighting)
{
    if (answer->status != 200 || !json_object_is_type(pairs, json_type_array))
        return false;
    sighting_add_languages(sighting, pairs, has_language);
    buffer_add_text(&sighting->make, json_print(pairs));
    return sighting->languages.count > 0;
}

const struct recogniser jobe_recogniser = {
    .homes = {"/jobe/index.php/restapi", "/index.php/restapi"},
    .questions = {{"/languages", .read = read_languages}},
    .blanks = {{"api_key", .what = "Jobe's API key"}},
};
