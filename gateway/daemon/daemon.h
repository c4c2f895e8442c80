/* The running gateway: it puts the parts together, and takes them apart in order on a stop. */
#pragma once

#include "gateway/config/config.h"

/* Returns after SIGTERM or SIGINT. False if it could not start or go on; the log says why. */
bool daemon_run(const struct config *config);
