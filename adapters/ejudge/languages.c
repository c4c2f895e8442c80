#include "adapters/ejudge/languages.h"

#include "protocol/base/text.h"

/* ejudge names a compiler after its program, except for these. */
static const struct {
    const char *tool, *short_name;
} renamed[] = {{"go", "gccgo"}, {"kotlinc", "kotlin"}, {"python2", "python"}, {"rustc", "rust"}};

static const char *usual_compiler(const char *id)
{
    const struct language *language = language_find(id);

    if (!language)
        language = language_find_unofficial(id);
    if (!language)
        return id;
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (text_equal(language->tool, renamed[i].tool))
            return renamed[i].short_name;
    return language->tool;
}

static const char *listed_compiler(const struct backend_language *language)
{
    return language->judge_id ? language->judge_id : usual_compiler(language->id);
}

const char *ejudge_compiler(const struct ticket *ticket)
{
    return ticket->language ? listed_compiler(ticket->language)
                            : usual_compiler(ticket->submission->language);
}

static bool has_compiler(json_object *languages, const char *wanted)
{
    json_object_object_foreach (languages, short_name, language) {
        json_object *id = json_member(language, "id", json_type_int);

        if (text_equal(short_name, wanted) || (id && text_equal(json_print(id), wanted)))
            return true;
    }
    return false;
}

bool ejudge_offers(const struct judge *judge, const struct backend_language *language)
{
    json_object *languages = ((const struct ejudge *)judge)->languages;

    return !languages || has_compiler(languages, listed_compiler(language));
}

static void add_offered(json_object *languages, const struct language *candidates, size_t count,
                        struct string_list *ids)
{
    for (size_t i = 0; languages && i < count; i++)
        if (has_compiler(languages, usual_compiler(candidates[i].id)))
            string_list_add(ids, candidates[i].id);
}

void ejudge_list_languages(const struct ejudge *ejudge, struct string_list *ids)
{
    add_offered(ejudge->languages, official_languages, official_language_count, ids);
    add_offered(ejudge->languages, unofficial_languages, unofficial_language_count, ids);
}
