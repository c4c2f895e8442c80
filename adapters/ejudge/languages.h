/* Which of a contest's compilers stands for a language of AlgoJudge. */
#pragma once

#include "adapters/ejudge/ejudge.h"

/* A short name, or the number that the configuration gives. NULL if the ticket has no language. */
const char *ejudge_compiler(const struct ticket *ticket);

bool ejudge_offers(const struct judge *judge, const struct backend_language *language);

/* Adds AlgoJudge's id of each language that the contest is known to have. */
void ejudge_list_languages(const struct ejudge *ejudge, struct string_list *ids);
