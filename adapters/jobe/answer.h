/* The answer to a batch's request. */
#pragma once

#include "adapters/jobe/batch.h"
#include "protocol/base/worker.h"

/* The longest report in base64, and room for the rest. */
#define ANSWER_MAX_BYTES ((WIRE_FULL_BYTES + WIRE_WINDOW_BYTES) / 3 * 4 + 2 * MIB)

/* A chore on a held batch. It reads BATCH_ANSWER_FILE, and moves the batch's progress on. */
extern const struct work_type batch_read_answer;
