/* Judges a package's model solutions, one test at a time, and says how long they take. */
#pragma once

#include "gateway/evaluate/evaluate.h"

/* One of the two texts is NULL. */
typedef void calibrated_fn(void *context, const char *measurement, const char *failure);

/* It borrows its arguments, and makes a folder for itself in `work_folder`. */
struct call *calibrate(struct loop *loop, struct pool *pool, const char *trial_id,
                       struct package_folders folders, const char *work_folder, calibrated_fn *done,
                       void *context);
