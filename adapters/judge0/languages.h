/* Which of Judge0's languages serves one of ours. Ids differ between installations, so a default is
 * found by its name. `languages` is the answer to GET /languages. */
#pragma once

#include "adapters/judge0/judge0.h"

/* Whether there is a default for it, or the configuration gives an id. */
bool judge0_could_have(const struct backend_language *wanted);

/* The configured id, or else that of the newest tool that has the standard. 0 if there is none. */
int64_t judge0_choose_language(json_object *languages, const struct backend_language *wanted);

/* The id of "Multi-file program", which runs a submission's own scripts. 0 if there is none. */
int64_t judge0_scripts_id(json_object *languages);

/* The flag for the newest standard of the compiler that Judge0 calls `name`, if that stands in for
 * the language's own. Otherwise NULL. */
const char *judge0_older_standard(const struct language *language, const char *name);

/* The options that go before the source, which the caller frees. `standard` may be NULL. */
NEVER_NULL char *judge0_compiler_options(const struct language *language, const char *standard,
                                         bool is_static);

/* The option that has an interpreter only check a source. NULL if there is none. */
const char *judge0_check_option(const struct language *language);
