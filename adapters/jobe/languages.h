/* Which of a Jobe machine's tools serves a language. */
#pragma once

#include "adapters/jobe/jobe.h"

/* The language whose commands are used; NULL if there is none. For an official one, a `judge_id`
 * picks the tool that Jobe has under that name, so `cpp17-clang: cpp` is C++17 with g++. */
const struct language *jobe_choose_language(const struct backend_language *wanted);

/* What to call the language's compiler in a job's history; NULL if the machine lacks it. */
const char *jobe_compiler(const struct survey *survey, const struct language *language);
