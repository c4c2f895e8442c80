/* One run of a program: what it may use, and how it ended. */
#pragma once

#include <sys/param.h>

#include "protocol/base/clock.h"
#include "protocol/base/memory.h"

#define RUN_OUTPUT_BYTES (64 * MIB)
#define RUN_PROCESSES 16

struct run_limits {
    int64_t time_ms; /* processor time, user and system */
    int64_t memory_bytes;
    int64_t output_bytes;
};

enum run_status {
    RUN_EXITED,
    RUN_SIGNALLED,
    RUN_MEMORY_LIMIT,
    RUN_CPU_LIMIT,
    RUN_WALL_LIMIT, /* it kept running past run_wall_limit_ms() */
    RUN_IDLE_LIMIT, /* it used no processor time for run_idle_limit_ms() */
    RUN_OUTPUT_LIMIT,
};

struct run_result {
    enum run_status status;
    int exit_code;        /* for RUN_EXITED */
    int signal;           /* for RUN_SIGNALLED */
    int64_t time_ms;      /* processor time, rounded up */
    int64_t memory_bytes; /* the peak; 0 if it was not measured */
};

/* A stack may use the whole memory limit, and is never smaller than Linux's usual one. */
static inline int64_t run_stack_bytes(int64_t memory_bytes)
{
    return MAX(memory_bytes, 8 * MIB);
}

/* The processor time at which the official Runner kills a program. */
static inline int64_t run_kill_time_ms(int64_t time_ms)
{
    return time_ms + 2 * SECOND_MS;
}

/* The processor time at which an executor stops a run. Under a long limit it is later than the
 * official Runner's, so that an endless loop is never within the tenth that makes a narrow miss. */
static inline int64_t run_stop_time_ms(int64_t time_ms)
{
    return MAX(run_kill_time_ms(time_ms), time_ms + time_ms / 10 + 1);
}

static inline int64_t run_wall_limit_ms(int64_t time_ms)
{
    return 5 * run_kill_time_ms(time_ms);
}

static inline int64_t run_idle_limit_ms(int64_t time_ms)
{
    return 4 * time_ms + 4 * SECOND_MS;
}
