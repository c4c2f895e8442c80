/* Tells systemd how the gateway is doing, as in sd_notify(3). Without $NOTIFY_SOCKET, these do
 * nothing. None of them blocks. */
#pragma once

#include <stdint.h>

/* After the start, and after each reload, followed or not. */
void supervisor_ready(void);

void supervisor_reloading(void);

/* Asks not to be killed for so long, whatever the unit's TimeoutStopSec is. */
void supervisor_stopping(int64_t needed_ms);
