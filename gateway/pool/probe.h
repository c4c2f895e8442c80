/* One look at a backend, with a deadline. */
#pragma once

#include "gateway/pool/member.h"

/* With a language, an executor runs a small program of known output; any other result is
 * OUTCOME_FAILED. With NULL, this is the adapter's own cheap probe, which it must have. */
struct call *probe_start(const struct member *member, const struct member_language *language,
                         outcome_fn *done, void *context);
