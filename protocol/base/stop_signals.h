/* SIGTERM and SIGINT, delivered from the event loop. */
#pragma once

#include "protocol/base/timer.h"

NEVER_NULL struct stop_signals *stop_signals_new(struct loop *loop, timer_fn *stop, void *context);
void stop_signals_free(struct stop_signals *signals);
