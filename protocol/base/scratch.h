/* A job's files need not survive a crash, and most are tiny. So a scratch folder and its small
 * files exist only in memory, where the functions of file.h find them by their paths. A large file
 * goes to that path on disk, and so does the oldest folder when the budget is spent. Any thread may
 * call. */
#pragma once

#include <sys/stat.h>

#include "protocol/base/buffer.h"
#include "protocol/base/error.h"

#define SCRATCH_FILE_BYTES ((size_t)(32 * KIB))
#define SCRATCH_BUDGET_BYTES ((size_t)MIB) /* of the whole process, names included */

/* The path of a new scratch folder, which lasts until file_remove_tree(). */
NEVER_NULL char *scratch_new_folder(const char *parent, const char *prefix);

/* For a program or a library that opens files itself: makes the scratch folder that has `path` an
 * ordinary one for good. Any other path, and NULL, is left alone. */
bool scratch_move_to_disk(const char *path, struct error *error);

/* The rest is for those who give access to files. False means that the disk must be asked. */

bool scratch_contains(const char *path);
char *scratch_add_unique_folder(const char *parent, const char *prefix); /* or NULL */
bool scratch_add_folder(const char *path);
bool scratch_write(const char *path, const void *bytes, size_t length);
bool scratch_read(const char *path, struct buffer *contents);
bool scratch_stat(const char *path, struct stat *status);
bool scratch_rename(const char *from, const char *to);
bool scratch_remove(const char *path); /* with all that it holds */

/* Readies one path for a call to the system: its folder is then on disk, and so is its file if
 * there is one. False, with errno set, if that fails. */
bool scratch_expose(const char *path);
