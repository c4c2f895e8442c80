/* Takes a grader's problems to a bundle or to the Server, one at a time. Trouble with one problem
 * is noted in its row, and the others go on. */
#pragma once

#include "gateway/export/bundle.h"
#include "gateway/export/manager.h"
#include "gateway/export/origin.h"

struct export
{
    struct origin *origin; /* reached */
    struct draft_setup drafts;
    const char *folder; /* for the drafts' files */

    /* One of these is NULL. */
    struct bundle *bundle;
    struct manager *manager; /* signed in */

    json_object *rows;  /* gets {id, slug, name, statement, result, error} for each problem */
    json_object *slugs; /* an empty object at first; export.c's */
};

/* False if the export cannot go on. */
bool export_problem(struct export *export, const struct catalog_entry *entry, struct error *error);
