/* Turns the findings into news: that one has come, has grown, or has gone. The news goes to
 * `notify.url` and into the journal. */
#pragma once

#include "gateway/jobs/job.h"

NEVER_NULL struct notices *notices_new(const struct jobs *jobs);

/* Before Redis goes. News that has not been sent is dropped. */
void notices_free(struct notices *notices);

/* Every few seconds, with the findings of the moment. */
void notices_follow(struct notices *notices, json_object *findings);
