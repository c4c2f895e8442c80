/* This instance in Prometheus's text format, all from memory. docs/reference/metrics.md lists the
 * names. */
#pragma once

#include "gateway/monitor/monitor.h"
#include "gateway/web/stats.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* The caller frees it. */
NEVER_NULL char *metrics_text(const struct monitor *monitor, const struct stats *stats);

/* What keeps this instance from judging, or NULL. A pause does not count: it is no fault. */
const char *metrics_why_not_ready(const struct jobs *jobs);
