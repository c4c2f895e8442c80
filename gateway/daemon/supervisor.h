/* Tells systemd how the gateway is doing, as in sd_notify(3). Without $NOTIFY_SOCKET, these do
 * nothing. None of them blocks. */
#pragma once

#include "protocol/base/loop.h"

/* Feeds the unit's watchdog from the loop, so that systemd ends a gateway whose loop stands still.
 * NULL if the unit has none. */
struct watchdog *watchdog_new(struct loop *loop);

/* NULL is allowed. */
void watchdog_free(struct watchdog *watchdog);

/* After the start, and after each reload, followed or not. */
void supervisor_ready(void);

void supervisor_reloading(void);

/* Asks not to be killed for so long, whatever the unit's TimeoutStopSec is. */
void supervisor_stopping(int64_t needed_ms);
