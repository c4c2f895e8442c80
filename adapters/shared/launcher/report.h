/* The report. It is held back until the last run is over, because any run could read what Jobe has
 * collected so far. */
#pragma once

#include "adapters/shared/launcher/span.h"

struct launcher_report {
    int fd;
    int64_t length;
};

/* Fills in the record's `length`. */
void report_add(struct launcher_report *report, struct record record, struct span bytes);

void report_send(struct launcher_report *report, const uint8_t key[WIRE_KEY_BYTES]);
