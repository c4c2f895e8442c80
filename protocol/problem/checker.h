/* What a checker or an interactor may use, and what it answers. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/problem/run.h"

#define CHECKER_LIMITS ((struct run_limits){30 * SECOND_MS, 256 * MIB, 64 * KIB})

struct judgement {
    bool accepted;
    int percentage;
    char *comment; /* valid UTF-8, the owner's to free; NULL for none */
};

/* Reads an answer, which is valid UTF-8 and is cut up. False if it says something else. */
bool checker_parse_answer(char *text, struct judgement *judgement, struct error *error);

/* Reads the answer of a run that ended as `run` says, and blocks. False if the program is broken:
 * it hit a limit, did not exit with 0, or said something else. */
bool checker_read_answer(const struct run_result *run, const char *answer_path,
                         struct judgement *judgement, struct error *error);
