/* The session on the site: a cookie in memory, renewed only when the site asks for it. */
#pragma once

#include "adapters/uva/call.h"

/* Reads the front page, and signs in if that offers to. Then `signed_in` runs, with the site's
 * time in the call's `notes`. Otherwise the call is ended. */
void uva_sign_in(struct uva_call *call, uva_step_fn *signed_in);

/* Posts a form to `index.php?QUERY`, as if from the page at `referrer`, which is a path. */
void uva_post(struct uva_call *call, const char *query, const char *referrer,
              const struct buffer *form, uva_answer_fn *on_answer);

/* Follows a redirect within the site. Any other, or one too many, fails the call. */
void uva_follow(struct uva_call *call, const char *location, uva_answer_fn *on_answer);

/* Ends the call, and keeps away for long: insisting could get the account banned. */
void uva_lock_out(struct uva_call *call, const char *why);
