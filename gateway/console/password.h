/* A manager's password, which is never taken from the command line: other users can read that. */
#pragma once

#include "protocol/base/error.h"

/* From the file at `path` unless that is NULL, else from the environment, else from a prompt on the
 * terminal. NULL on failure. */
char *password_get(const char *login, const char *path, struct error *error);

/* Wipes it too. NULL is allowed. */
void password_free(char *password);
