/* Hands a fetched job to an evaluation, and follows it through waiting and judging to staged. */
#pragma once

#include "gateway/jobs/job.h"

void judging_start(struct job *job);

/* Redis has confirmed the job as it is, so a grader that waits for that may send it. */
void judging_note_safe(struct job *job);

/* For a job that waits after a setback: if its files are damaged, it starts again with new ones. */
void judging_review_setback(struct job *job);
