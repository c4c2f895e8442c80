/* For yaml.c: where libyaml's complaint belongs, and what the file's author should do about it. */
#pragma once

#include <yaml.h>

#include "protocol/base/error.h"

struct yaml_text {
    const char *bytes;
    size_t length;
};

/* From 1. */
int yaml_line_of_offset(const struct yaml_text *text, size_t offset);

/* For a parser that has failed on `text`. Sets both, and is false. */
bool yaml_explain_syntax(const yaml_parser_t *parser, const struct yaml_text *text, int *line,
                         struct error *error);
