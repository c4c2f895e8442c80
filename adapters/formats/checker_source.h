/* Makes one source in AlgoJudge's convention of a problem's checker or interactor, or of its way of
 * comparing. The problem's own program stays as it is, under a wrapper from programs/. */
#pragma once

#include "adapters/formats/foreign.h"
#include "protocol/base/buffer.h"

struct checker_source {
    const char *family; /* c, cpp or python */
    const char *text;
};

/* Appends bytes as a literal of C or Python. */
void source_add_literal(struct buffer *source, const char *text, size_t length);

/* Without a checker or an interactor, it is the comparer. A fault refuses the problem. */
struct checker_source checker_source_make(struct foreign_problem *problem);
