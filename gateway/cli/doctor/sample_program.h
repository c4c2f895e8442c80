/* One program whose runs have known verdicts: wrong, crashing, slow and so on. Its right runs do a
 * fixed amount of work, and so time the machine. */
#pragma once

#include "gateway/pool/backend.h"

/* NULL if it is not written in that language. Times compare only where the source is the same. */
const char *sample_source(const struct language *language);

bool sample_is_compiled(const struct language *language);

/* Ends with OUTCOME_FAILED if the executor misjudges a run. Otherwise `*time_ms` is the processor
 * time of the fastest right run. */
struct call *sample_run(const struct backend *backend, const struct backend_language *language,
                        int64_t *time_ms, outcome_fn *done, void *context);
