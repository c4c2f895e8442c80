/* DOMjudge names its version without a login, and most versions their languages too. */
#include "adapters/domjudge/languages.h"
#include "adapters/recogniser.h"

static bool read_info(const struct http_answer *answer, json_object *info,
                      struct sighting *sighting)
{
    (void)sighting;
    return answer->status == 200 &&
           (json_has(info, "domjudge") || json_has(info, "domjudge_version"));
}

static bool read_languages(const struct http_answer *answer, json_object *list,
                           struct sighting *sighting)
{
    if (answer->status != 200 || !json_object_is_type(list, json_type_array))
        return true;

    struct domjudge_site site = {.languages = json_new_object()};

    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *language = json_object_array_get_idx(list, i);
        const char *id = json_member_string(language, "id");

        if (id)
            json_set(site.languages, id, json_object_get(language));
    }
    domjudge_list_languages(&site, &sighting->languages);
    domjudge_site_clear(&site);
    return true;
}

const struct recogniser domjudge_recogniser = {
    .homes = {"/domjudge"},
    .questions = {{"/api/v4/info", .read = read_info},
                  {"/api/v4/languages", .read = read_languages}},
    .blanks = {{"username", .what = "the name of a team's account"},
               {"password", .what = "that account's password"},
               {"contest", .what = "the contest's id, as /api/v4/contests has it"}},
};
