/* Remembers when this machine last ran short of descriptors, disk or memory. A call that fails
 * meanwhile says nothing about its job, whichever library met the shortage. Any thread may call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Takes any errno, and keeps only a shortage. error_errno() calls it. */
void shortage_note(int cause);

/* For a failure that is this machine's whatever its errno, such as a work folder that cannot be
 * written. */
void shortage_note_now(void);

/* For a library that fails without saying why: whether few descriptors are left. Sets errno. */
bool shortage_of_descriptors(void);

bool shortage_since(int64_t steady_ms);
