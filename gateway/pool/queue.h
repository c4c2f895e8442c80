/* The inside of a pool. pool.c changes it, and survey.c reads it. */
#pragma once

#include "gateway/pool/task.h"

/* A task, and its place in the queue or on a backend. */
struct entry {
    struct call call;
    struct pool *pool;
    struct task task;
    struct timer *alarm; /* while it waits: the end of its pause, or of its patience */
    bool stranded;
    bool is_set_aside;
    char *failure; /* once it is hopeless */

    struct member *member;
    struct call *asking;     /* for a slot; it keeps its place in the queue meanwhile */
    struct attempt *attempt; /* NULL while it waits */
    int64_t attempt_began;
    struct entry *prev, *next;
};

struct pool {
    struct pool_setup setup;
    struct arbiter alone;
    struct roster roster;
    struct entry *waiting; /* oldest first */
    struct entry *aside;   /* stranded, and so not looked at whenever a slot comes free */
    struct timer *look_aside;
    struct entry *running;
    int64_t stranded;
    struct timer *dispatch;
    bool review_all;
    bool expects_work;
};
