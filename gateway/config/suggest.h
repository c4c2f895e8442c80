/* What to say about a word that is not known. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/base/string_list.h"

/* A remedy that names the nearest of the known words, or all of them if none is near. */
struct error suggest_nearest(const char *word, const struct string_list *known);

/* A remedy that names them all. */
struct error suggest_all(const struct string_list *known);

/* For a language: one that names the dialects of "C" or "c++", and otherwise the nearest id. */
struct error suggest_language(const char *word, const struct string_list *ids);
