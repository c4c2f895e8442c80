/* The pool's members, as the configuration has them now. A member that a reload removes or changes
 * is retired: it gets no new work, and is closed once it has finished what it has. */
#pragma once

#include "gateway/pool/member.h"

struct roster {
    struct member_setup setup;
    const char *only; /* see pool_setup */
    struct member **members;
    size_t count;
    struct member *retired;
    struct string_list drained; /* names, perhaps of backends that are yet to come */
};

/* Keeps the members whose settings are the same, and opens the others. */
void roster_follow(struct roster *roster, const struct config *config);

/* NULL if there is none of that name. */
struct member *roster_find(const struct roster *roster, const char *name);

/* The wish is kept even if there is no such member yet. */
void roster_drain(struct roster *roster, const char *name, bool drained);

/* Takes out a retired member that has no work left, for the caller to free. NULL if none is. */
struct member *roster_take_idle(struct roster *roster);

void roster_clear(struct roster *roster);
