/* What a fuzzer cannot guess, and so writes as a placeholder in an answer:
 *
 *   {{name}}        the name that the request asks go-judge to store a file under
 *   {{RECORD|...}}  a launcher's report, with its seal and in base64. A RECORD is the seven numbers
 *                   of `struct record`, and then the bytes that follow it.
 *   {{~RECORD|...}} the same, enciphered as on Jobe */
#pragma once

#include "tests/fuzz/support/fuzz.h"

/* Appends `answer` to `body`, with its placeholders filled in. */
void placeholders_fill(struct input answer, const char *request, struct buffer *body);
