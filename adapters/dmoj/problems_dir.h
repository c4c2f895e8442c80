/* The folder through which the judges get packages. It may be on a network, and other gateways may
 * write in it too. Only entries with names of ours are ever changed. */
#pragma once

#include "adapters/formats/hosting.h"

/* A problem that is never judged. A judge that lists it reads the folder, and finds any other
 * problem there by its name, without having listed it. */
#define PROBLEMS_DIR_SIGN "aj_gateway"

NEVER_NULL struct problems_dir *problems_dir_new(struct loop *loop, const char *path,
                                                 int64_t keep_unused_ms);

/* Its calls are over by then. NULL is allowed. */
void problems_dir_free(struct problems_dir *dir);

/* Whether a problem's id is one that a gateway has made. */
bool problems_dir_owns(const char *problem);

/* Creates the sign, unless it is there. `failure` is NULL if all went well. */
typedef void problems_dir_marked_fn(void *context, const char *failure);
struct call *problems_dir_mark(struct problems_dir *dir, problems_dir_marked_fn *done,
                               void *context);

/* Sees to it that the ticket's package is there, and now and then removes those long unused. One of
 * `problem` and `failure` is NULL. */
typedef void problems_dir_placed_fn(void *context, const char *problem, const char *failure);
struct call *problems_dir_place(struct problems_dir *dir, const struct ticket *ticket,
                                problems_dir_placed_fn *done, void *context);
