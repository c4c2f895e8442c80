/* DOMjudge's web pages, as versions 8 and 9 write them. Nothing here does I/O.
 *
 * A page quotes what a participant's program wrote, but always with `<` escaped. So each mark that
 * is looked for has a tag in it, and no program can imitate one. */
#pragma once

#include "protocol/base/json.h"
#include "protocol/problem/run.h"

/* The token that the sign-in form must be sent with, or NULL. The caller frees it. */
char *page_read_login_token(const char *page);

/* From the jury's page of a submission, or the team's. It is valid UTF-8, and the caller frees it.
 * NULL if the page shows none. */
char *page_read_compiler_output(const char *page);

/* For the jury's page, as a hosted_run_fn. `cursor` is a `const char **` into the page, which moves
 * on, so tests must be read in order. */
json_object *page_read_run(void *cursor, size_t test, struct run_result *run, struct error *error);
