/* Between report.c and the reader of each format. */
#pragma once

#include "adapters/ejudge/report.h"

/* A number is negative if the report does not give it. */
struct report_test {
    const struct ejudge_status *status; /* NULL if it is unknown */
    int64_t number, time_ms, resident_bytes, virtual_bytes, score, max_score, signal;
    int64_t visibility;
};

/* ejudge's names for the values of `visibility`, in order. NULL ends the list. */
extern const char *const report_visibilities[];

bool report_add_test(struct ejudge_report *report, const struct report_test *test,
                     struct error *error);

/* Keeps what fits a build's log. */
void report_add_compiler_output(struct ejudge_report *report, const char *bytes, size_t length);

/* `report` is borrowed until the reader is freed. */
NEVER_NULL struct xml_reader *xml_reader_new(struct ejudge_report *report);
bool xml_reader_feed(struct xml_reader *reader, const char *bytes, size_t length, bool last,
                     struct error *error);
void xml_reader_free(struct xml_reader *reader); /* NULL is allowed */

bool report_read_bson(struct ejudge_report *report, const struct buffer *bytes,
                      struct error *error);
