/* What is served at `http.listen`: the dashboard, its JSON, the metrics and the probes.
 * docs/reference/dashboard.md has the routes. */
#pragma once

#include "gateway/monitor/monitor.h"

/* It copies what it needs of `config`. `jobs` must have its loop now, and the rest and `monitor`
 * once the loop runs; all of it is read afresh at each request. NULL if the address cannot be
 * listened at, or the read-only token cannot be kept. */
struct web *web_new(const struct config *config, const struct jobs *jobs,
                    const struct monitor *monitor, struct error *error);

/* Each of these does nothing if `web` is NULL. */

/* Before Redis and the pool go. */
void web_free(struct web *web);

/* Follows a change of `http.token`. */
void web_reconfigure(struct web *web, const struct config *config);

/* After each change of a job's state. */
void web_note_move(struct web *web, const struct job *job);
