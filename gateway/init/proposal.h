/* The configuration for what was found: the template, with this Server and these judges in it. */
#pragma once

#include "gateway/init/search.h"

struct proposal {
    struct buffer text;
    struct string_list summary; /* lines about each judge */
    struct string_list chores;  /* what the operator must do before `check` passes */
};

/* Without judges, the template's example stays. `path` is where the text will be kept. */
struct proposal proposal_make(const struct find *server, const struct find *judges, size_t count,
                              const char *path);
void proposal_clear(struct proposal *proposal);
