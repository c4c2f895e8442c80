/* What the launcher's descendants use at this moment, from /proc. It serves to stop them in time;
 * the figures that are reported come from wait4(). */
#pragma once

#include <stdint.h>

struct usage {
    int64_t cpu_ns;
    int64_t memory_bytes;
};

/* Pages that processes share are slow to tell apart, and count once for each of them as long as the
 * sum is within `memory_limit`. */
struct usage usage_sample(int64_t memory_limit);
