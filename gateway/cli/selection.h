/* The submissions that `history` and `rejudge` are about, and how their results are shown. A result
 * is an item of VIEW_RESULTS. */
#pragma once

#include <stdio.h>

#include "gateway/cli/console.h"

/* Whether the command line has an id or a filter. */
bool selection_is_given(const struct arguments *arguments);

/* Reads what the command line selects. `view` has been through console_apply_filters(). */
json_object *selection_read(struct console *console, struct view view);

/* For a selection that is empty: says so, with the values that a filter could have had. */
void selection_explain_none(const struct arguments *arguments, json_object *document);

/* The result for --json. It has `backend`, `verdict` and `score` even if they are null. */
NEVER_NULL json_object *result_for_programs(json_object *result);

/* Of a submission that has failed: "needs a rejudge", "requeued" and so on. */
const char *result_fate(json_object *result);

/* Adds two cells: the verdict or what stands in its place, and the score. */
void result_add_cells(struct string_list *cells, json_object *result);

/* A table of results, on standard output or standard error. */
void results_print(json_object *results, FILE *stream);

/* In its verdict, or in its score if the new one has any. */
bool result_has_changed(json_object *old, json_object *new);
