/* The folder of one task. It holds that task's files and no others. */
#pragma once

#include "adapters/shared/launcher/plan.h"

struct folder {
    char path[16];
};

struct folder folder_new(const struct task *task);
void folder_add(const struct folder *folder, const struct named_file *file);

/* The file stays readable after the folder is gone. */
struct span folder_take(const struct folder *folder, const char *name);

/* What a run has locked is left to Jobe, and is out of the next run's reach. */
void folder_remove(const struct folder *folder);
