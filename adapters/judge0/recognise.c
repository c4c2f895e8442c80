/* Judge0 lists its languages, unless it has a token. It then refuses each of its calls without a
 * word, and only its own: a site that is locked as a whole refuses any path. */
#include "adapters/judge0/languages.h"
#include "adapters/recogniser.h"

static bool has_language(json_object *list, const struct language *language)
{
    return judge0_choose_language(list, &(struct backend_language){.language = language}) != 0;
}

static bool read_languages(const struct http_answer *answer, json_object *list,
                           struct sighting *sighting)
{
    sighting->is_locked = answer->status == 401 && answer->body.length == 0;
    if (answer->status != 200 || !json_object_is_type(list, json_type_array))
        return sighting->is_locked;

    json_object *first = json_object_array_get_idx(list, 0);

    sighting_add_languages(sighting, list, has_language);
    buffer_add_text(&sighting->make, json_print(list));
    return json_member(first, "id", json_type_int) && json_member_string(first, "name");
}

static bool read_config(const struct http_answer *answer, json_object *config,
                        struct sighting *sighting)
{
    return sighting->is_locked ? answer->status == 401 : json_has(config, "max_cpu_time_limit");
}

static bool read_unknown_call(const struct http_answer *answer, json_object *document,
                              struct sighting *sighting)
{
    (void)document;
    return !sighting->is_locked || answer->status == 404;
}

const struct recogniser judge0_recogniser = {
    .questions = {{"/languages", .read = read_languages},
                  {"/config_info", .read = read_config},
                  {"/no-such-call", .read = read_unknown_call}},
    .blanks = {{"auth_token", .what = "Judge0's AUTHN_TOKEN"}},
};
