/* What every fuzz target is made of. A broken invariant is a failed assert(). */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <string.h>

#include "protocol/base/buffer.h"
#include "tests/support/fake_loop.h"

/* No NUL follows the bytes. */
struct input {
    const char *bytes;
    size_t length;
};

/* Each target defines this. True if the parser took the input, and false if it refused it. */
bool fuzz_one(struct input input);

/* Cut off the front of `*input`, up to the next separator or the end. */
struct input input_take_until(struct input *input, const char *separator);
struct input input_take_line(struct input *input);
struct input input_take_part(struct input *input); /* a line of "--8<--" separates parts */

/* The same for the same bytes, for choices that need not be steered. */
uint32_t input_hash(struct input input);

/* A path in a folder that lasts as long as the process. The caller frees it. */
NEVER_NULL char *scratch_path(const char *name);

/* These give the path too. The folder is empty. */
NEVER_NULL char *scratch_file(const char *name, struct input contents);
NEVER_NULL char *scratch_folder(const char *name);
