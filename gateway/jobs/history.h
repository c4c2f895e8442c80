/* What happened to a job, step by step: a JSON array of {at, state, note, backend?, facts?}. It is
 * kept as text, which takes a tenth of the memory and is what Redis wants after each step. */
#pragma once

#include "protocol/base/json.h"

/* A zeroed history is empty. */
struct history {
    char *text;
    size_t steps;
    int64_t began;    /* the wall time of its first step */
    int64_t attempts; /* its steps that began a try on a backend */
    char *backend;    /* the latest that a step names; may be NULL */
};

struct history_step {
    const char *state;
    const char *note;
    const char *backend; /* may be NULL */
    json_object *facts;  /* may be NULL */
};

/* A long history loses its middle. */
void history_add(struct history *history, struct history_step step);

/* From the text of another, which may be NULL. */
struct history history_read(const char *text);
void history_clear(struct history *history);

/* For a person, a line to a step. */
NEVER_NULL char *history_to_text(const struct history *history);

/* When an instance last handed the job to a replica, or 0; and how often any has. */
int64_t history_last_handed(const struct history *history, const char *instance, int64_t *count);
