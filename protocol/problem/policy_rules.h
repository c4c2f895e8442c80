/* The official Runner's profile `standard-io/default@1`. NULL ends every list. */
#pragma once

/* In a pattern these two stand for white space, and any other byte for itself. */
#define PATTERN_ANY_SPACE '~'  /* none or more */
#define PATTERN_SOME_SPACE ' ' /* one or more */

struct policy_rule {
    const char *name;
    const char *const *words;
    const char *const *patterns;
};

extern const char *const policy_c_headers[]; /* one that ends in "/" is a whole folder */
extern const struct policy_rule policy_c_rules[];

extern const char *const policy_python_modules[];
extern const char *const policy_python_builtins[];
extern const struct policy_rule policy_python_rules[];
