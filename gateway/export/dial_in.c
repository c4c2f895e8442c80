#include "gateway/export/dial_in.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

/* A DMOJ judge that has long found nobody tries once a minute. */
#define WAIT_MS (70 * SECOND_MS)

int64_t dial_in_announce(const struct backend_config *config, int64_t patience_ms)
{
    int64_t wait_ms = MIN(patience_ms, WAIT_MS);

    log_info("%s: waiting up to %s for a judge to dial in", config->name,
             clock_format_duration(wait_ms).text);
    return wait_ms;
}

bool dial_in_port_is_taken(const char *why)
{
    return strstr(why, strerror(EADDRINUSE));
}
