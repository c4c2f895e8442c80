/* A command that needs a judge which dials in listens for it, unless a running gateway does. */
#pragma once

#include "gateway/config/config.h"

#define DIAL_IN_PORT_REMEDY \
    "stop what has the port, or change `listen`. A gateway that runs with an older configuration " \
    "needs a `reload`"

/* Logs that the command waits for a judge, and returns for how long. */
int64_t dial_in_announce(const struct backend_config *config, int64_t patience_ms);

/* Whether that is why a probe failed, so that waiting is of no use. */
bool dial_in_port_is_taken(const char *why);
