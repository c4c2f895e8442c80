/* What the pool has room for, from which the gateway works out what to claim. */
#pragma once

#include "gateway/pool/task.h"

struct slot_load {
    int64_t usable;
    int64_t free;
    int64_t busy;
    int64_t shared; /* of the usable ones, those that replicas use too */
};

/* Backends for checkers only are left out, since they make no room for a job. */
struct pool_load {
    struct slot_load all;
    struct slot_load unawaited; /* of the backends that have no use for any of the waiting tasks */
    int64_t replicas;
    int64_t blocked;     /* waiting tasks whose backends are all down */
    int64_t on_unusable; /* jobs on backends that are down or drained, or that wait for a check */
    bool wants_new_job;  /* to try a backend that is down and has no probe */
};

struct pool_load load_measure(const struct backend_list *backends, const struct task_queue *queue);

/* Adds the problem types of the backends that work, or that want a job to be tried with. */
void load_list_types(const struct backend_list *backends, const struct task_queue *queue,
                     struct string_list *types);

/* The task is about to join the queue. */
void load_note_arrival(const struct backend_list *backends, const struct task_queue *queue,
                       const struct task *task);
