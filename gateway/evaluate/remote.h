/* Where a problem says that its tests are: {"remote": {"judge": NAME, "problem": ID}}. */
#pragma once

#include "adapters/grader.h"

struct remote {
    const char *judge; /* a backend or a group; borrowed, and may be NULL */
    char *problem;     /* may be NULL */
};

struct remote remote_read(const struct submission *submission);
void remote_clear(struct remote *remote);

/* Whether a submission to a remote problem must not be sent; if so, this is its result. */
bool remote_refuse(const struct submission *submission, struct result *result);
