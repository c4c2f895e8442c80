/* What a grader has said of one submission. Reading it touches nothing else, so a worker can. */
#pragma once

#include "protocol/problem/outcome.h"
#include "protocol/runner/result.h"

enum grade_kind {
    GRADE_VERDICT,       /* the grader has scored it: `result` */
    GRADE_TESTS,         /* `tests`, with the log in `text` */
    GRADE_COMPILE_ERROR, /* for each of these four, `text` is what it says */
    GRADE_REFUSED,
    GRADE_TICKET,
    GRADE_BAD, /* in a poll, what is wrong with this part of the answer */
};

struct graded_test {
    char *name;
    enum test_reason reason;
    int64_t time_ms;      /* -1 if the grader does not say */
    int64_t memory_bytes; /* 0 likewise */
};

struct grade {
    char *of_ticket; /* in a poll */
    enum grade_kind kind;
    struct result result;
    char *text;
    struct graded_test *tests;
    size_t test_count;
};

/* Owns its items. A zeroed one is empty. */
struct grades {
    struct grade *items;
    size_t count;
};

/* The answer to a job has one grade, and that to a poll has one for each ticket that has ended. */
bool grades_read_job(struct grades *grades, json_object *answer, struct error *error);
bool grades_read_poll(struct grades *grades, json_object *answer, struct error *error);

void grades_clear(struct grades *grades);
