/* A problem of another system, in terms of no format. A reader fills it in, and convert.h makes a
 * package of it.
 *
 * A reader does not stop at a fault. It calls foreign_refuse(), which keeps the first reason, and
 * goes on with harmless values. Every pointer in a problem lasts as long as the problem. */
#pragma once

#include "protocol/problem/package.h"

/* Which differences in white space make an output wrong. */
enum spacing {
    SPACING_NONE,
    SPACING_LINES,   /* tokens on other lines; blank lines do not count */
    SPACING_TRIMMED, /* any but those at the end of a line or of the output */
    SPACING_INNER,   /* any but those at the end of the output */
    SPACING_EXACT,
};

/* Zeroed, it is AlgoJudge's own. */
struct foreign_comparison {
    bool ignores_case;
    bool has_tolerance;
    double absolute, relative;
    enum spacing spacing;
};

struct foreign_test {
    const char *name;                     /* as its owner knows it */
    const char *input, *answer;           /* absolute; NULL stands for an empty file */
    struct foreign_comparison comparison; /* without a checker */
    const char *flags;                    /* a checker's further arguments; may be NULL */
    double worth; /* the checker's score that means full marks; 0 if its scores do not count */
};

/* It earns its points only if all of its tests pass. */
struct foreign_group {
    double points;
    struct package_limits limits;
    struct foreign_test *tests;
    size_t count;
};

/* How a checker or an interactor is called, and how it answers. programs/wrapper.c explains the
 * members. */
struct convention {
    const char *arguments;
    const char *standard_input;
    int accepted;
    const char *wrong;
    const char *report;
};

extern const struct convention testlib_checker, testlib_interactor;

struct foreign_program {
    const char *source; /* a name in the problem's folder; NULL if there is no such program */
    const char *text;   /* in place of that file's contents; may be NULL */
    const struct convention *convention;
};

/* What a solution is labelled as. With several, any one will do. */
enum label {
    LABEL_ACCEPTED = 1 << 0,
    LABEL_WRONG = 1 << 1,
    LABEL_SLOW = 1 << 2,
    LABEL_CRASHES = 1 << 3,
    LABEL_MEMORY = 1 << 4,
    LABEL_PARTIAL = 1 << 5, /* some points, but not all */
    LABEL_SCORE = 1 << 6,   /* from `least_score` to `most_score` */
    LABEL_REJECTED = LABEL_WRONG | LABEL_SLOW | LABEL_CRASHES | LABEL_MEMORY,
};

struct foreign_solution {
    const char *name;
    const char *path;   /* of one whole source; NULL if it cannot be made into one */
    const char *family; /* of its language; NULL if that is unknown */
    unsigned labels;
    double least_score, most_score;
};

/* The time limit is the slowest accepted run times `factor`, rounded up to `step_ms`. */
struct time_rule {
    double factor; /* 0 if the format has no such rule */
    int64_t step_ms;
};

enum foreign_statement {
    FOREIGN_NO_STATEMENT,
    FOREIGN_PDF,
    FOREIGN_MARKDOWN,
    FOREIGN_HTML,
};

struct foreign_problem {
    const char *path;   /* as the user knows it */
    const char *format; /* NULL if none was recognised */
    const char *id;     /* what its slug is made of */
    const char *name;   /* may be NULL */

    const char *folder;  /* real and absolute; nothing outside it is read */
    const char *scratch; /* for files that are made on the way */

    struct foreign_group *examples;
    struct foreign_group **groups; /* the examples are the first */
    size_t group_count, test_count;
    bool is_binary;  /* its tests must stay as they are, byte for byte */
    bool ends_lines; /* its judge ends each line of a test's file with LF, even the last, and after
                        a lone CR */

    struct package_limits limits;
    struct time_rule time_rule;
    struct package_override overrides[4];
    size_t override_count;
    struct string_list languages; /* families; empty allows all */

    /* With both, the checker reads what the interactor has written. */
    struct foreign_program checker, interactor;
    const char *header_folder; /* searched after a source's own; may be NULL */

    enum foreign_statement statement_format;
    const char *statement; /* absolute */

    struct foreign_solution *solutions;
    size_t solution_count;

    struct string_list differences;
    const char *refusal; /* NULL while it can be converted */

    struct possession *possessions;
    size_t listed, stored; /* the entries of folders that were read, and the files that were made */
};

NEVER_NULL struct foreign_problem *foreign_new(const char *path, const char *id, const char *folder,
                                               const char *scratch);
void foreign_free(struct foreign_problem *problem);

/* The problem takes `pointer` over, which may be NULL, and gives it back. */
void *foreign_keep(struct foreign_problem *problem, void *pointer, void (*release)(void *));
NEVER_NULL char *foreign_printf(struct foreign_problem *problem, const char *format, ...)
    PRINTF_LIKE(2, 3);

void foreign_refuse(struct foreign_problem *problem, const char *format, ...) PRINTF_LIKE(2, 3);

/* Notes a difference that changes no verdict, once. */
void foreign_differs(struct foreign_problem *problem, const char *format, ...) PRINTF_LIKE(2, 3);

/* A finite number that is not negative, or `otherwise` for a NULL or blank text. Anything else is
 * refused as a value of `what`. */
double foreign_number(struct foreign_problem *problem, const char *what, const char *text,
                      double otherwise);

/* The same in whole units, such as ms for a text in seconds and a `unit` of 1000. Without one, 0.
 */
int64_t foreign_amount(struct foreign_problem *problem, const char *what, const char *text,
                       int64_t unit);

NEVER_NULL struct foreign_group *foreign_add_group(struct foreign_problem *problem, double points);
void foreign_add_test(struct foreign_problem *problem, struct foreign_group *group,
                      struct foreign_test test);

/* Makes `group` depend on `other`, by adding those of its tests that it does not have yet. */
void foreign_require(struct foreign_problem *problem, struct foreign_group *group,
                     const struct foreign_group *other);

/* Shares `total` whole points among the groups after the examples. The last get what is left. */
void foreign_share_points(struct foreign_problem *problem, int64_t total);

/* Says what a checker's partial scores lose where the format takes a group's lowest. */
void foreign_note_lowest_score(struct foreign_problem *problem, const struct foreign_group *group);
