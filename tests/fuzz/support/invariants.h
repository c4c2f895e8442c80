/* What must hold of things that several parsers give. */
#pragma once

#include "protocol/problem/package.h"
#include "protocol/runner/result.h"
#include "tests/fuzz/support/fuzz.h"

/* Valid UTF-8 of at most `limit` bytes, or NULL. */
void check_text(const char *text, size_t limit);

/* A reason for an operator: valid UTF-8, and not blank. */
void check_sentence(const char *text);

/* A failure with its reason, or a verdict that the Server would take. */
void check_result(const struct result *result);

/* Its limits and tests make sense, and so do its scores, whichever tests pass. */
void check_package(const struct package *package, uint32_t chance);
