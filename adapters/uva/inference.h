/* Which row of the account, if any, is a submission whose answer was lost. The site takes no marker
 * and shows no source, so this rests on turns (see TURN_MS) and on an account of our own. */
#pragma once

#include "adapters/uva/listing.h"
#include "adapters/uva/memo.h"

/* The latest time that the submission can bear. */
int64_t uva_latest_time(const struct uva_memo *memo);

/* The listing must hold every row with a higher id than this. */
int64_t uva_search_start(const struct uva_memo *memo);

/* For a listing that was made after uHunt had passed uva_latest_time(). `*sid` is 0 if the site
 * never stored the submission. False if there is no telling. */
bool uva_infer(const struct uva_memo *memo, const struct uva_listing *listing, int64_t *sid,
               struct error *error);
