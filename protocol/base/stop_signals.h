/* Signals, delivered from the event loop. */
#pragma once

#include "protocol/base/timer.h"

/* SIGTERM and SIGINT. */
NEVER_NULL struct stop_signals *stop_signals_new(struct loop *loop, timer_fn *stop, void *context);

/* SIGHUP too, which then stops nothing. It gets the same context. */
void stop_signals_on_hangup(struct stop_signals *signals, timer_fn *hangup);

void stop_signals_free(struct stop_signals *signals);
