#include "adapters/formats/foreign.h"

#include <math.h>
#include <string.h>

#include "protocol/base/text.h"

#define LARGEST_NUMBER 1e13 /* above any limit in bytes */
#define MAX_DIFFERENCES 100

const struct convention testlib_checker = {"{input} {output} {answer}", "", 0, "1 2 4 8", "points"};
const struct convention testlib_interactor = {"{input} {output} {answer}", "{solution}", 0,
                                              "1 2 4 8", "points"};

struct possession {
    void *pointer;
    void (*release)(void *);
    struct possession *next;
};

struct foreign_problem *foreign_new(const char *path, const char *id, const char *folder,
                                    const char *scratch)
{
    struct foreign_problem *problem = xcalloc(1, sizeof *problem);

    problem->path = foreign_printf(problem, "%s", path);
    problem->id = foreign_printf(problem, "%s", id);
    problem->folder = foreign_printf(problem, "%s", folder);
    problem->scratch = foreign_printf(problem, "%s", scratch);
    problem->examples = foreign_add_group(problem, 0);
    return problem;
}

void foreign_free(struct foreign_problem *problem)
{
    while (problem->possessions) {
        struct possession *possession = problem->possessions;

        problem->possessions = possession->next;
        possession->release(possession->pointer);
        free(possession);
    }
    string_list_clear(&problem->languages);
    string_list_clear(&problem->differences);
    free(problem->solutions);
    free(problem->groups);
    free(problem);
}

void *foreign_keep(struct foreign_problem *problem, void *pointer, void (*release)(void *))
{
    if (pointer) {
        struct possession *possession = xcalloc(1, sizeof *possession);

        *possession = (struct possession){pointer, release, problem->possessions};
        problem->possessions = possession;
    }
    return pointer;
}

char *foreign_printf(struct foreign_problem *problem, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    foreign_keep(problem, text, free);
    return text;
}

void foreign_refuse(struct foreign_problem *problem, const char *format, ...)
{
    struct error reason;
    va_list arguments;

    if (problem->refusal)
        return;
    va_start(arguments, format);
    error_vset(&reason, format, arguments);
    va_end(arguments);
    problem->refusal = foreign_printf(problem, "%s", reason.text);
}

void foreign_differs(struct foreign_problem *problem, const char *format, ...)
{
    struct error difference;
    va_list arguments;

    va_start(arguments, format);
    error_vset(&difference, format, arguments);
    va_end(arguments);
    if (problem->differences.count < MAX_DIFFERENCES &&
        !string_list_has(&problem->differences, difference.text))
        string_list_add(&problem->differences, difference.text);
}

double foreign_number(struct foreign_problem *problem, const char *what, const char *text,
                      double otherwise)
{
    if (!text || text_is_blank(text))
        return otherwise;
    char *end;
    double number = strtod(text, &end);

    if (end != text && text_is_blank(end) && number >= 0 && number <= LARGEST_NUMBER)
        return number;
    foreign_refuse(problem, "%s must be a number of 0 or more, and is \"%.40s\"", what, text);
    return otherwise;
}

int64_t foreign_amount(struct foreign_problem *problem, const char *what, const char *text,
                       int64_t unit)
{
    return llround(fmin(foreign_number(problem, what, text, 0) * (double)unit, LARGEST_NUMBER));
}

static void release_group(void *group)
{
    free(((struct foreign_group *)group)->tests);
    free(group);
}

struct foreign_group *foreign_add_group(struct foreign_problem *problem, double points)
{
    struct foreign_group *group = xcalloc(1, sizeof *group);

    group->points = points;
    problem->groups =
        xreallocarray(problem->groups, problem->group_count + 1, sizeof(struct foreign_group *));
    problem->groups[problem->group_count++] = group;
    foreign_keep(problem, group, release_group);
    return group;
}

void foreign_add_test(struct foreign_problem *problem, struct foreign_group *group,
                      struct foreign_test test)
{
    if (problem->test_count == PACKAGE_MAX_TESTS) {
        foreign_refuse(problem, "it has more than %d tests, counting those that groups share",
                       PACKAGE_MAX_TESTS);
        return;
    }
    problem->test_count++;
    group->tests = xreallocarray(group->tests, group->count + 1, sizeof *group->tests);
    group->tests[group->count++] = test;
}

static bool has_test(const struct foreign_group *group, const struct foreign_test *test)
{
    for (const struct foreign_test *own = group->tests; own < group->tests + group->count; own++)
        if (text_equal(own->input, test->input) && text_equal(own->answer, test->answer) &&
            text_equal(own->flags, test->flags))
            return true;
    return false;
}

void foreign_require(struct foreign_problem *problem, struct foreign_group *group,
                     const struct foreign_group *other)
{
    for (size_t i = 0; i < other->count && !problem->refusal; i++) {
        struct foreign_test test = other->tests[i];

        if (group->count && has_test(group, &test))
            continue;
        if (group->count && group->tests[0].worth > 0 &&
            (problem->checker.source || problem->interactor.source))
            foreign_differs(problem, "if the checker gives partial scores, the tests that a group "
                                     "depends on count as full marks in its mean");
        test.worth = 0;
        foreign_add_test(problem, group, test);
    }
}

void foreign_share_points(struct foreign_problem *problem, int64_t total)
{
    int64_t count = (int64_t)problem->group_count - 1;

    for (int64_t i = 1; i <= count; i++) {
        int64_t share = count > total ? 1 : total / count + (i > count - total % count);

        problem->groups[i]->points = (double)share;
    }
}

void foreign_note_lowest_score(struct foreign_problem *problem, const struct foreign_group *group)
{
    if (group->count > 1 && group->points > 0)
        foreign_differs(problem, "if the checker gives partial scores, a group earns their mean, "
                                 "and not the lowest of them");
}
