#include "adapters/domjudge/languages.h"

#include "protocol/base/text.h"

static json_object *language_called(const struct domjudge_site *site, const char *id)
{
    return id ? json_member(site->languages, id, json_type_object) : NULL;
}

json_object *domjudge_choose_language(const struct domjudge_site *site, const char *id,
                                      const char *judge_id)
{
    const struct language *official = language_find(id);
    json_object *namesake = language_called(site, judge_id ? judge_id : id);

    if (namesake || judge_id || !official)
        return namesake;
    const char *family = official->family->name;
    return language_called(site, text_equal(family, "python") ? "python3" : family);
}

json_object *domjudge_ticket_language(const struct domjudge_site *site, const struct ticket *ticket)
{
    return domjudge_choose_language(site, ticket_language(ticket),
                                    ticket->language ? ticket->language->judge_id : NULL);
}

void domjudge_list_languages(const struct domjudge_site *site, struct string_list *ids)
{
    for (size_t i = 0; i < official_language_count; i++)
        if (domjudge_choose_language(site, official_languages[i].id, NULL))
            string_list_add(ids, official_languages[i].id);
    for (size_t i = 0; i < unofficial_language_count; i++)
        if (language_called(site, unofficial_languages[i].id))
            string_list_add(ids, unofficial_languages[i].id);
}
