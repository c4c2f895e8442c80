/* Which of a judge's problems `--only` asks for. */
#pragma once

#include "adapters/grader.h"

/* Each of `lists` has items between commas or white space: an id, a range of numbers such as
 * 100-199, or a shell pattern. Letter case counts only where an id matches exactly. With no lists,
 * every problem is chosen. An item that matches nothing is an error.
 *
 * `chosen` has a place for each entry of the catalog, and starts out false. */
bool selection_mark(const struct catalog *catalog, const struct string_list *lists, bool *chosen,
                    struct error *error);
