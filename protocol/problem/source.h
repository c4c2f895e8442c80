/* A source as an editor saved it, made fit for its language's tools. It is done once, for every
 * executor, and moves no line, so that a compiler's messages still fit the participant's file. */
#pragma once

#include "protocol/base/buffer.h"
#include "protocol/problem/language.h"

/* Changes `source` if it must. Returns NULL, or the log of a compilation error, which the caller
 * frees. */
char *source_prepare(const struct language *language, struct buffer *source);
