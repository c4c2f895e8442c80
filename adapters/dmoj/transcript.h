/* What a judge says of one submission, packet by packet, and the result that it adds up to. A
 * judge sends neither a verdict nor a score, nor how many cases there are. */
#pragma once

#include "adapters/grader.h"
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
    struct string_list reports; /* of the gateway's own validator, if the problem has that */
    size_t batch_start;         /* the first row of the open batch */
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

/* The same for a package from `problems_dir`. It fills in the ticket's result. */
bool transcript_conclude_hosted(const struct transcript *transcript, const char *remark,
                                struct ticket *ticket, struct error *error);

void transcript_clear(struct transcript *transcript);
