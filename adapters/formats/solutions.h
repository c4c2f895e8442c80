/* A problem's programs as single sources, and the jury's solutions with their labels. */
#pragma once

#include "adapters/formats/foreign.h"
#include "protocol/base/buffer.h"

/* The family of a source's language, by its name and its first line. NULL if it is unknown. */
const char *source_family(const char *name, const char *text);

/* The same for a language's name in another system, such as "C++" or "Python3". */
const char *source_family_called(const char *language);

/* The name of the one source that a file or a folder amounts to, headers apart. Otherwise NULL. */
const char *source_find_only(struct foreign_problem *problem, const char *name);

/* Appends C or C++, with the problem's own headers in place of their #include lines. `name` says
 * where they are looked for. `seen` has the paths of those that the result has already. */
void source_inline(struct foreign_problem *problem, const char *name, const char *text,
                   struct string_list *seen, struct buffer *result);

/* These return the solution, which stays where it is until the next is added. */
NEVER_NULL struct foreign_solution *solution_add_file(struct foreign_problem *problem,
                                                      const char *name, unsigned labels);
NEVER_NULL struct foreign_solution *solution_add_text(struct foreign_problem *problem,
                                                      const char *language, const char *text);

/* Adds those in submissions/accepted, submissions/wrong_answer and so on, with what
 * submissions.yaml says of them. */
void solutions_add_submissions(struct foreign_problem *problem);

/* Adds those too, and files such as solution.cpp, for a format with no place of its own for any. */
void solutions_add_customary(struct foreign_problem *problem);

/* By a word of Kattis's or DOMjudge's, such as "wrong_answer" or "TLE". 0 if it is unknown. */
unsigned solution_labels_called(const char *word);
