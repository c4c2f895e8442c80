/* A language that the official Runner lacks: a built-in one, or one modelled on another, with what
 * the configuration says about it. */
#pragma once

#include "gateway/config/entry.h"

/* Owns what a `backend_language` points to. */
struct language_description {
    /* From the configuration; each may be NULL. */
    char *label;
    char *build_line;
    char *start_line;
    char *probe_path;

    struct language language;
    struct language_family family;
    char *shown_path;
    char *probe_source;
};

/* The keys of a language's map that fill the first four. */
extern const struct setting description_settings[];

/* Sets `language` and `probe_source` of `target`, whose id is not an official one. */
void description_complete(const struct entry *entry, struct language_description *description,
                          struct backend_language *target);

void description_clear(struct language_description *description);
