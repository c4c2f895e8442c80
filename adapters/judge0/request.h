/* The body of POST /submissions. */
#pragma once

#include "protocol/base/worker.h"

/* A chore on a held parcel. It writes the order to `request_path`. */
extern const struct work_type judge0_request_write;
