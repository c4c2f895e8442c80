/* Which of DOMjudge's languages a submission goes to. */
#pragma once

#include "adapters/domjudge/domjudge.h"

/* The document of the language `judge_id`. Without that, of the one that is called as AlgoJudge's
 * `id` or its family is. NULL if the contest has none. */
json_object *domjudge_choose_language(const struct domjudge_site *site, const char *id,
                                      const char *judge_id);

json_object *domjudge_ticket_language(const struct domjudge_site *site,
                                      const struct ticket *ticket);

/* Adds AlgoJudge's id of each language that needs no map. */
void domjudge_list_languages(const struct domjudge_site *site, struct string_list *ids);
