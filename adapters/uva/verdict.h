/* A row of uHunt, turned into the result that the Client draws for `uva@1`. */
#pragma once

#include "adapters/uva/listing.h"
#include "adapters/uva/memo.h"

enum uva_progress {
    UVA_WAITING,
    UVA_ENDED, /* with a verdict, or the judge's failure to give one */
    UVA_UNKNOWN,
};

enum uva_progress uva_progress(int64_t verdict);

/* Replaces `result`, for a row that has ended. `config` is the assignment's, and may be NULL. */
void uva_conclude(const struct uva_notes *notes, const struct uva_row *row, json_object *config,
                  struct result *result);
