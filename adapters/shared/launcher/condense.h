/* Shortens an output to what a comparison of tokens can tell from it, without knowing the expected
 * output. A right output has no more characters than the expected one has bytes, so of the rest it
 * only matters whether white space follows. A run of white space counts as one character.
 *
 * compare_files() gives the same result, with the same note, for the condensed output. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct condenser {
    int64_t characters_left; /* to keep, other than white space; starts at the plan's number */
    bool after_separator;
};

/* Condenses the next bytes of the output in place, and returns how many are left. */
size_t condense(struct condenser *condenser, uint8_t *bytes, size_t length);
