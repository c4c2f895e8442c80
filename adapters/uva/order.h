/* What a `uva@1` job asks for: a problem, a language, and the verdicts that count as solved. */
#pragma once

#include "adapters/adapter.h"
#include "adapters/uva/memo.h"

#define UVA_TYPE "uva@1"

/* The form's value for a configured language; 0 if the site lacks it. */
int64_t uva_listed_language(const struct backend_language *language);

/* Adds AlgoJudge's ids of the site's languages. */
void uva_add_languages(struct string_list *ids);

/* The `props` of a problem's version. */
NEVER_NULL json_object *uva_props(int64_t problem);

/* Fills in the problem and the language. False if the job is not to be sent: the ticket's `result`
 * is then a failure, or the verdict for a language that the assignment forbids. */
bool uva_read_order(struct ticket *ticket, struct uva_notes *notes);

/* Whether the assignment counts a verdict, such as "PE", as solved. `config` may be NULL. */
bool uva_counts_as_solved(json_object *config, const char *abbreviation);

/* Leaves the verdict for a submission that breaks a rule, and is never sent. */
void uva_violate_policy(struct result *result);
