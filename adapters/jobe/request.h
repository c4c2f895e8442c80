/* A batch as the body of POST /runs. */
#pragma once

#include "adapters/jobe/batch.h"
#include "protocol/base/worker.h"

/* A chore on a held batch. It writes BATCH_REQUEST_FILE, and lists the pieces that Jobe's cache
 * must have. */
extern const struct work_type batch_write_request;
