/* The event loop, with the services that every part shares. One thread runs it and never blocks. */
#pragma once

#include "protocol/base/memory.h"

struct loop {
    struct event_base *events;
    struct http_client *http;
    struct workers *workers;
    struct child *children;
};

/* Also prepares the process: libsodium, libcurl, and a failed write as an error, not a signal. */
NEVER_NULL struct loop *loop_new(void);

/* Returns after loop_stop(). */
void loop_run(struct loop *loop);
void loop_stop(struct loop *loop);

/* Every call must be over or cancelled. Waits for the worker threads and for killed children. */
void loop_free(struct loop *loop);
