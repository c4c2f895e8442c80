/* The folder in which one gateway keeps what is its own. */
#pragma once

#include "protocol/base/error.h"

struct state_dir {
    int lock_fd;
    char *instance_id; /* made once, so that a restart knows its own jobs in Redis */
    char *cache_folder;
    char *work_folder; /* emptied at each start and stop */
};

/* Creates it if need be, and locks it against a second gateway. */
bool state_dir_open(struct state_dir *state, const char *path, struct error *error);

void state_dir_close(struct state_dir *state);
