/* ${NAME} and ${NAME:-default}, from the environment. $${ is a literal ${. */
#pragma once

#include "protocol/base/error.h"

bool is_variable_name(const char *text);

/* The caller frees the result. On failure it is NULL, and the error quotes nothing of the text,
 * which may be a secret, but a variable's name. */
char *expand_variables(const char *text, struct error *error);
