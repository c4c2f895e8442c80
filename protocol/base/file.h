/* Files and folders, on disk or in a folder of scratch.h. These block, so the loop uses them only
 * on what is small. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "protocol/base/buffer.h"
#include "protocol/base/error.h"

/* Takes a piece of a stream. Returning false, with the error set, ends the stream. */
typedef bool sink_fn(void *context, const char *bytes, size_t length, struct error *error);

/* As fopen(). With the mode "w", a scratch file appears only when it is closed. */
FILE *file_open(const char *path, const char *mode);

/* As rename() and link(), but true if they succeed. */
bool file_rename(const char *from, const char *to);
bool file_link(const char *from, const char *to);

/* Removes a file, if it can. */
void file_remove(const char *path);

/* Passes a whole file to `sink`, piece by piece. */
bool file_stream(const char *path, sink_fn *sink, void *context, struct error *error);

/* Writes a whole file to a descriptor. */
bool file_copy_to(const char *path, int fd, struct error *error);

/* Appends a file to `contents`. One of more than `limit` bytes is an error, and adds nothing. */
bool file_read(const char *path, size_t limit, struct buffer *contents, struct error *error);

/* Creates or replaces a file that need not survive a crash. */
bool file_write(const char *path, const void *bytes, size_t length, struct error *error);

/* Creates a file that is whole and on disk, or not there at all. It never replaces one. */
bool file_create_durably(const char *path, const void *bytes, size_t length, mode_t mode,
                         struct error *error);

/* Writes all of it, or fails with errno set. */
bool file_write_all(int fd, const void *bytes, size_t length);

/* The size of a regular file; otherwise -1. */
int64_t file_size(const char *path);

/* A text that stands for a file on disk until it is changed or replaced, for the caller to free.
 * NULL if there is no such file. */
char *file_identity(const char *path, int64_t *size);

/* Creates a folder and its missing parents, for the owner alone. */
bool file_make_folders(const char *path, struct error *error);
bool file_make_folders_on_disk(const char *path, struct error *error); /* for scratch.c */

/* Creates a new folder in `parent`, with a name that starts with `prefix`. NULL on failure. */
char *file_make_unique_folder(const char *parent, const char *prefix, struct error *error);

/* The same, in a folder that lasts as long as the process, and that a cleaner may have removed. */
char *file_make_work_folder(const char *parent, const char *prefix, struct error *error);

/* The same, in $TMPDIR or /tmp. */
char *file_make_temporary_folder(struct error *error);

/* Removes a file, or a folder with all it holds. It follows no links. Nothing there is success. */
bool file_remove_tree(const char *path, struct error *error);
