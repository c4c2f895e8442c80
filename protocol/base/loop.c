#include "protocol/base/loop.h"

#include <event2/event.h>
#include <signal.h>
#include <sodium.h>

#include "protocol/base/child.h"
#include "protocol/base/http_client.h"
#include "protocol/base/worker.h"

struct loop *loop_new(void)
{
    struct loop *loop = xcalloc(1, sizeof *loop);
    struct event_config *config = allocated(event_config_new());

    if (sodium_init() < 0)
        abort();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /* With a cached time, a timer set late in a long callback would fire early. */
    event_config_set_flag(config, EVENT_BASE_FLAG_NO_CACHE_TIME | EVENT_BASE_FLAG_PRECISE_TIMER);
    loop->events = allocated(event_base_new_with_config(config));
    event_config_free(config);
    event_base_priority_init(loop->events, 2); /* urgent, and the default */
    loop->http = http_client_new(loop);
    loop->workers = workers_new(loop);
    return loop;
}

void loop_run(struct loop *loop)
{
    event_base_loop(loop->events, EVLOOP_NO_EXIT_ON_EMPTY);
}

void loop_stop(struct loop *loop)
{
    event_base_loopexit(loop->events, NULL);
}

void loop_free(struct loop *loop)
{
    children_reap(loop);
    workers_free(loop->workers);
    http_client_free(loop->http);
    event_base_free(loop->events);
    free(loop);
}
