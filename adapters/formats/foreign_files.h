/* A problem's files. A *name* is relative to its folder, and a *path* is absolute and has no link
 * in it. A name that leads out of the folder is refused, and is as if it were not there. */
#pragma once

#include "adapters/formats/foreign.h"
#include "protocol/base/yaml.h"

#define FOREIGN_MAX_TEXT_BYTES (8 * MIB) /* of a source or a description */
#define FOREIGN_MAX_DEPTH 16             /* of folders */

/* The path of a regular file, or NULL. The second refuses the problem without it. */
const char *foreign_find(struct foreign_problem *problem, const char *name);
const char *foreign_need(struct foreign_problem *problem, const char *name);

bool foreign_has_folder(struct foreign_problem *problem, const char *name);

/* The names of a folder's entries, in natural order and without hidden ones. The problem's own
 * folder is "". NULL ends the list, which is empty for what is no folder. */
NEVER_NULL const char **foreign_list(struct foreign_problem *problem, const char *folder);

NEVER_NULL const char *foreign_join(struct foreign_problem *problem, const char *folder,
                                    const char *name);

/* What is at `path`, less a BOM. Empty if `path` is NULL. */
NEVER_NULL const char *foreign_text(struct foreign_problem *problem, const char *path);

/* NULL if there is no such file. */
const struct yaml_value *foreign_yaml(struct foreign_problem *problem, const char *name);

/* The path of a file that is not there yet, and of a new one with this text. */
NEVER_NULL const char *foreign_new_path(struct foreign_problem *problem);
NEVER_NULL const char *foreign_store(struct foreign_problem *problem, const char *text);

/* Takes the best statement in a folder, unless the problem has one: PDF before Markdown before
 * HTML, and English before other languages. Only files whose names start with `prefix` count. */
void foreign_find_statement(struct foreign_problem *problem, const char *folder,
                            const char *prefix);

/* Makes the statement of HTML fragments. `parts` has a heading, which may be NULL, and a text for
 * each. Those with a NULL or blank text are left out. */
void foreign_set_html(struct foreign_problem *problem, const char *const parts[][2], size_t count);
NEVER_NULL const char *foreign_preformatted(struct foreign_problem *problem, const char *text);

/* Names. `extension` has its dot, and its letter case does not count. */
NEVER_NULL const char *name_base(const char *name);
NEVER_NULL const char *name_extension(const char *name);
bool name_has_extension(const char *name, const char *extension);
int name_compare_naturally(const char *a, const char *b);

/* Whether `word`, which may be NULL, is one of those between spaces in `words`, in any case. */
bool word_is_among(const char *word, const char *words);

/* The text of a scalar member that is not null; otherwise NULL. */
const char *yaml_member_text(const struct yaml_value *map, const char *key);

/* Whether a member is there, and is not null, false or empty. */
bool yaml_member_is_set(const struct yaml_value *map, const char *key);

/* A scalar's text, or those of a list's items with spaces between them. NULL without a member. */
const char *foreign_yaml_words(struct foreign_problem *problem, const struct yaml_value *map,
                               const char *key);
