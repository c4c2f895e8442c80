#include "adapters/shared/launcher/task.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/shared/launcher/fail.h"
#include "adapters/shared/launcher/watch.h"

struct task_folder {
    char path[32];
};

static void make_parents(char *path)
{
    for (char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
        *end = '\0';
        require(mkdir(path, S_IRWXU) == 0 || errno == EEXIST, "create a folder");
        *end = '/';
    }
}

static void folder_add(const struct task_folder *folder, const struct named_file *file)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder->path, file->name);
    make_parents(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU);
    require(fd >= 0, "create a task's file");
    span_copy(file->contents, fd);
    require(close(fd) == 0, "write a task's file");
}

static struct task_folder folder_new(const struct launcher_task *task)
{
    struct task_folder folder = {"task-XXXXXX"};

    require(mkdtemp(folder.path) != NULL, "create a task's folder");
    for (size_t i = 0; i < task->file_count; i++)
        folder_add(&folder, &task->files[i]);
    return folder;
}

/* The file stays readable after the folder is gone. */
static struct span folder_take(const struct task_folder *folder, const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder->path, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    require(fd >= 0, "find the program that was built");
    return span_of_file(fd);
}

/* Folders that wait to be removed lie in the launcher's own, under these numbers. */
static struct {
    uint64_t first, end;
} old_folders;

static struct task_folder old_folder(uint64_t number)
{
    struct task_folder folder;

    snprintf(folder.path, sizeof folder.path, "old-%" PRIu64, number);
    return folder;
}

static void remove_or_queue(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) != 0 && unlinkat(parent, name, AT_REMOVEDIR) != 0 &&
        fchmodat(parent, name, S_IRWXU, 0) == 0)
        renameat(parent, name, AT_FDCWD, old_folder(old_folders.end++).path);
}

/* One level at a time, since a task can leave a tree too deep for a path or for the judge. */
static void folder_remove(const struct task_folder *folder)
{
    for (remove_or_queue(AT_FDCWD, folder->path); old_folders.first < old_folders.end;
         old_folders.first++) {
        struct task_folder next = old_folder(old_folders.first);
        DIR *listing = opendir(next.path);

        if (!listing)
            continue;
        for (const struct dirent *entry; (entry = readdir(listing));)
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_or_queue(dirfd(listing), entry->d_name);
        closedir(listing);
        rmdir(next.path);
    }
}

bool task_build(struct launcher_plan *plan, int messages_fd, struct record *record)
{
    struct task_folder folder = folder_new(&plan->build);

    *record = watch_task(&plan->build, folder.path, messages_fd);
    bool built = record->ending == ENDING_EXITED && record->code == 0;

    if (built)
        plan->program.contents = folder_take(&folder, plan->program.name);
    folder_remove(&folder);
    record->kind = RECORD_BUILD;
    record->whole_bytes = plan->program.contents.length;
    return built;
}

struct record task_run(const struct launcher_plan *plan, const struct launcher_task *task,
                       int output_fd)
{
    struct task_folder folder = folder_new(task);

    folder_add(&folder, &plan->program);
    struct record record = watch_task(task, folder.path, output_fd);

    folder_remove(&folder);
    record.kind = RECORD_RUN;
    record.whole_bytes = span_of_file(output_fd).length;
    return record;
}
