/* What happened to a job, step by step: a JSON array of {at, state, note, backend?, facts?}. */
#pragma once

#include "protocol/base/json.h"

/* `backend` and `facts` may be NULL. A long story loses its middle. */
void story_add(json_object *story, const char *state, const char *note, const char *backend,
               json_object *facts);

/* For a person, a line to a step. */
NEVER_NULL char *story_to_text(json_object *story);

/* The wall time of its first step; 0 if it has none. */
int64_t story_began(json_object *story);

int64_t story_count(json_object *story, const char *state);

/* NULL if no step names one. */
const char *story_last_backend(json_object *story);

/* When an instance last handed the job to a replica, or 0; and how often any has. */
int64_t story_last_handed(json_object *story, const char *instance, int64_t *count);
