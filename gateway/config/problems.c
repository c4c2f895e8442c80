#include "gateway/config/problems.h"

#include "protocol/base/text.h"

void config_problems_add(struct config_problems *problems, int line, const char *message,
                         const char *remedy)
{
    size_t at = problems->count++;

    /* The room doubles whenever the count reaches a power of two, so no capacity is kept. */
    if ((at & (at - 1)) == 0)
        problems->items = xreallocarray(problems->items, at * 2 + 1, sizeof *problems->items);
    for (; at > 0 && problems->items[at - 1].line > line; at--)
        problems->items[at] = problems->items[at - 1];
    problems->items[at] =
        (struct config_problem){line, text_one_line(message), text_one_line(remedy)};
}

void config_problems_clear(struct config_problems *problems)
{
    for (size_t i = 0; i < problems->count; i++) {
        free(problems->items[i].message);
        free(problems->items[i].remedy);
    }
    free(problems->items);
    *problems = (struct config_problems){0};
}
