/* Which row of the account, if any, is a submission whose answer was lost. The site takes no marker
 * and shows no source, so this rests on turns (see TURN_MS) and on an account that shows no use by
 * others (see STRANGER_MEMORY_MS). */
#pragma once

#include "adapters/uva/listing.h"
#include "adapters/uva/memo.h"

/* Notes how things stand before a submission. `listing` ends with the account's newest row. */
void uva_note_account(struct uva_notes *notes, const struct uva_notes *previous,
                      const struct uva_listing *listing);

/* The latest time that the submission can bear. */
int64_t uva_latest_time(const struct uva_notes *notes);

/* The listing must hold every row with a higher id than this. */
int64_t uva_search_start(const struct uva_notes *notes);

/* For a listing that was made after uHunt had passed uva_latest_time(). `*sid` is 0 if the site
 * never stored the submission. False if there is no telling. */
bool uva_infer(const struct uva_notes *notes, const struct uva_listing *listing, int64_t *sid,
               struct error *error);
