/* The checker or the interactor that a DMOJ problem's init.yml names. */
#pragma once

#include "adapters/formats/foreign_files.h"

/* What the checker under `holder` is called, such as "floats" or "check.py". */
NEVER_NULL const char *dmoj_checker_name(const struct yaml_value *holder);

/* Whether a struct foreign_comparison can stand for that checker. */
bool dmoj_checker_only_compares(const char *name);

/* Sets the problem's checker or interactor, if it needs one. True if that is a checker in Python
 * that ran inside DMOJ, whose tests need the flags of dmoj_case_flags(). */
bool dmoj_read_programs(struct foreign_problem *problem, const struct yaml_value *top);

NEVER_NULL const char *dmoj_case_flags(struct foreign_problem *problem, double points,
                                       size_t position, size_t batch);
