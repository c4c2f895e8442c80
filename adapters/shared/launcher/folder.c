#include "adapters/shared/launcher/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/shared/launcher/need.h"

struct folder folder_new(const struct task *task)
{
    struct folder folder = {"task-XXXXXX"};

    need(mkdtemp(folder.path) != NULL, "create a task's folder");
    for (size_t i = 0; i < task->file_count; i++)
        folder_add(&folder, &task->files[i]);
    return folder;
}

static void make_parents(char *path)
{
    for (char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
        *end = '\0';
        need(mkdir(path, S_IRWXU) == 0 || errno == EEXIST, "create a folder");
        *end = '/';
    }
}

void folder_add(const struct folder *folder, const struct named_file *file)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder->path, file->name);
    make_parents(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU);
    need(fd >= 0, "create a task's file");
    span_copy(file->contents, fd);
    need(close(fd) == 0, "write a task's file");
}

struct span folder_take(const struct folder *folder, const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder->path, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    need(fd >= 0, "find the program that was built");
    return span_of_file(fd);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void folder_remove(const struct folder *folder)
{
    nftw(folder->path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
