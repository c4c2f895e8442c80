/* What a judge says of one submission, packet by packet, and the result that it adds up to. A
 * judge sends neither a verdict nor a score, nor how many cases there are. */
#pragma once

#include "adapters/shared/scorecard.h"

/* A zeroed transcript is empty. */
struct transcript {
    enum transcript_stage {
        STAGE_COMPILING,
        STAGE_GRADING,
        STAGE_IN_BATCH,
        STAGE_NOT_COMPILED, /* these three follow a last word, so the judge is free */
        STAGE_GRADED,
        STAGE_GIVEN_UP,
    } stage;
    char *compiler_log;
    struct scorecard_row *rows; /* owns their notes */
    size_t row_count;
    size_t batch_start; /* the first row of the open batch */
    int64_t groups;
    double score;
    double max_score;
};

/* False if no verdict can come of it any more. */
bool transcript_add(struct transcript *transcript, json_object *packet, struct error *error);

bool transcript_has_ended(const struct transcript *transcript);

/* For one that took every packet. */
bool transcript_compiler_timed_out(const struct transcript *transcript);

/* For one that took every packet and has ended. `remark` goes before the log, and may be NULL. */
bool transcript_conclude(const struct transcript *transcript, struct run_limits limits,
                         const char *remark, struct result *result, struct error *error);

void transcript_clear(struct transcript *transcript);
