/* Which of a Jobe machine's tools serves a language. */
#pragma once

#include "adapters/adapter.h"

/* The language whose commands are used; NULL if there is none. A `judge_id` picks the tool that
 * Jobe has under that name, so `cpp17-clang: cpp` is C++17 with g++. */
const struct language *languages_choose(const struct backend_language *wanted);
