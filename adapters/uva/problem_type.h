/* `uva@1`: what a job asks for (a problem, a language, and the verdicts that count as solved), and
 * the result that the Client draws for a row of uHunt. */
#pragma once

#include "adapters/adapter.h"
#include "adapters/uva/matching.h"
#include "adapters/uva/uhunt.h"

#define UVA_TYPE "uva@1"

/* The form's value for a configured language; 0 if the site lacks it. */
int64_t uva_listed_language(const struct backend_language *language);

/* Adds AlgoJudge's ids of the site's languages. */
void uva_add_languages(struct string_list *ids);

/* The `props` of a problem's version. */
NEVER_NULL json_object *uva_props(int64_t problem);

/* Fills in the problem and the language. False if the job is not to be sent: the ticket's `result`
 * is then a failure, or the verdict for a language that the assignment forbids. */
bool uva_read_job(struct ticket *ticket, struct uva_notes *notes);

/* Leaves the verdict for a source that is not UTF-8 from that line on, and is never sent. */
void uva_refuse_encoding(struct result *result, int line);

enum uva_progress {
    UVA_WAITING,
    UVA_ENDED, /* with a verdict, or the judge's failure to give one */
    UVA_UNKNOWN,
};

enum uva_progress uva_progress(int64_t verdict);

/* Replaces `result`, for a row that has ended. `config` is the assignment's, and may be NULL. */
void uva_conclude(const struct uva_notes *notes, const struct uva_row *row, json_object *config,
                  struct result *result);
