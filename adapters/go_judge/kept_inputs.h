/* The tests' inputs that stay on the judge for later jobs. They all bear one name, and are given up
 * together: after an hour, or when the judge has lost one or is short of room. */
#pragma once

#include "adapters/go_judge/go_judge.h"

NEVER_NULL struct go_judge_inputs *kept_inputs_new(struct go_judge *service);
void kept_inputs_free(struct go_judge_inputs *inputs);

/* The id of this file on the judge, or NULL. */
const char *kept_inputs_find(const struct go_judge_inputs *inputs, const char *path);

/* The name under which to upload it, or NULL if it is not to be kept. */
const char *kept_inputs_name_for(struct go_judge_inputs *inputs, const char *path);

/* It has been uploaded under that name. False if it is not kept after all. */
bool kept_inputs_add(struct go_judge_inputs *inputs, const char *path, const char *name,
                     const char *id);

/* Leaves them all to the next sweep. */
void kept_inputs_drop(struct go_judge_inputs *inputs);

/* The store is full, so it drops them and keeps fewer from now on. False if they are no cause. */
bool kept_inputs_make_room(struct go_judge_inputs *inputs);
