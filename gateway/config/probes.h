/* The bundled programs by which the gateway checks that an executor really has a language. */
#pragma once

#include "protocol/problem/language.h"

/* NULL for a family that has none. */
const char *probe_source_for(const struct language_family *family);
