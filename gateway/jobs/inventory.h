/* What a folder held at one moment, for noticing later that a file has gone or been changed. */
#pragma once

#include "protocol/base/error.h"

/* It blocks. `bytes` is what the files must add up to. NULL on failure. */
struct inventory *inventory_take(const char *folder, int64_t bytes, struct error *error);

/* Names the first difference; new files are none. It takes one stat() a file, and no descriptor. */
bool inventory_check(const struct inventory *inventory, struct error *error);

/* NULL is allowed. */
void inventory_free(struct inventory *inventory);
