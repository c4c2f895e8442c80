#include "gateway/evaluate/file_stamp.h"

#include "protocol/base/scratch.h"

#define SECOND_NS INT64_C(1000000000)

struct file_stamp file_stamp_of(const struct stat *status)
{
    return (struct file_stamp){status->st_size,
                               status->st_mtim.tv_sec * SECOND_NS + status->st_mtim.tv_nsec};
}

struct file_stamp file_stamp_take(const char *path)
{
    struct stat status;
    bool exists = scratch_stat(path, &status) || lstat(path, &status) == 0;

    return exists ? file_stamp_of(&status) : (struct file_stamp){.size = -1};
}

bool file_stamp_check(const struct file_stamp *stamp, const char *path, struct error *damage)
{
    struct file_stamp now = file_stamp_take(path);

    if (now.size < 0)
        return error_errno(damage, "%s", path);
    return (now.size == stamp->size && now.changed_ns == stamp->changed_ns) ||
           error_set(damage, "%s has been changed", path);
}
