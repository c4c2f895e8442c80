/* A judge reads a problem's files while it grades, so a problem is written under a hidden name,
 * renamed into place, and never changed. Its folder's time of change says when it was last used. */
#include "adapters/dmoj/problems_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adapters/formats/writers.h"
#include "protocol/base/file.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define HIDDEN_PREFIX ".aj_gateway" /* of a problem on its way in or out */
#define FOLDER_MODE 0755
#define SWEEP_INTERVAL_MS HOUR_MS
#define TOUCH_INTERVAL_MS (10 * MINUTE_MS) /* each touch makes every judge list its problems */

struct problems_dir {
    struct loop *loop;
    const char *path;
    int64_t keep_unused_ms;
    int64_t next_sweep; /* steady time */
    json_object *digests;
};

struct problems_dir *problems_dir_new(struct loop *loop, const char *path, int64_t keep_unused_ms)
{
    struct problems_dir *dir = xcalloc(1, sizeof *dir);

    *dir = (struct problems_dir){
        .loop = loop, .path = path, .keep_unused_ms = keep_unused_ms, .digests = json_new_object()};
    return dir;
}

void problems_dir_free(struct problems_dir *dir)
{
    if (dir)
        json_object_put(dir->digests);
    free(dir);
}

bool problems_dir_owns(const char *problem)
{
    return hosted_name_is_ours(problem) || text_equal(problem, PROBLEMS_DIR_SIGN);
}

/* On a worker thread. */

struct folder_work {
    char *root;
    struct hosted_package *package; /* NULL for the sign */
    struct hosted_name name;
    int64_t keep_unused_ms; /* 0 unless it sweeps */
    bool ok;
    struct error error;
    problems_dir_marked_fn *done;
};

/* Negative if there is no such folder. */
static int64_t age_ms(const char *path)
{
    struct stat status;

    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return -1;
    return MAX(clock_wall_ms() - status.st_mtime * SECOND_MS, 0);
}

static bool write_sign(const char *folder, struct error *error)
{
    static const char text[] = "# Shows aj-gateway which judges read this folder.\n";
    char *path = xasprintf("%s/init.yml", folder);
    bool ok = file_write(path, text, strlen(text), error) &&
              (chmod(path, 0644) == 0 || error_errno(error, "cannot change %s", path));

    free(path);
    return ok;
}

static bool create(struct folder_work *work, const char *path)
{
    struct error *error = &work->error, ignored;
    char *draft = file_make_unique_folder(work->root, HIDDEN_PREFIX, error);
    bool ok = draft && (work->package ? dmoj_problem_write(work->package, draft, error)
                                      : write_sign(draft, error));

    /* If it is there by now, another job has written the same. */
    if (ok && (chmod(draft, FOLDER_MODE) != 0 || rename(draft, path) != 0) && errno != ENOTEMPTY &&
        errno != EEXIST)
        ok = error_errno(error, "cannot create %s", path);
    if (draft)
        file_remove_tree(draft, &ignored);
    free(draft);
    return ok;
}

static void remove_problem(const char *root, const char *path)
{
    struct error error;
    char *hidden = file_make_unique_folder(root, HIDDEN_PREFIX, &error);

    if (hidden && rename(path, hidden) == 0)
        log_info("%s has long been unused, and is removed", path);
    if (!hidden || !file_remove_tree(hidden, &error))
        log_warning("%s", error.text);
    free(hidden);
}

static void sweep(const struct folder_work *work)
{
    DIR *folder = opendir(work->root);

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char *path = xasprintf("%s/%s", work->root, entry->d_name);
        bool is_left_over = strncmp(entry->d_name, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) == 0;

        if ((hosted_name_is_ours(entry->d_name) || is_left_over) &&
            age_ms(path) > (is_left_over ? DAY_MS : work->keep_unused_ms))
            remove_problem(work->root, path);
        free(path);
    }
    closedir(folder);
}

static void work_on_folder(void *payload)
{
    struct folder_work *work = payload;
    char *path = xasprintf("%s/%s", work->root, work->name.text);
    int64_t age = age_ms(path);

    work->ok = age >= 0 || create(work, path) || error_prefix(&work->error, "`problems_dir`");
    if (work->package && age > TOUCH_INTERVAL_MS)
        utimensat(AT_FDCWD, path, NULL, 0);
    if (work->keep_unused_ms)
        sweep(work);
    free(path);
}

/* On the loop. */

static void release_work(void *payload)
{
    struct folder_work *work = payload;

    hosted_package_free(work->package);
    free(work->root);
    free(work);
}

static void on_work_done(void *context, void *payload)
{
    const struct folder_work *work = payload;

    work->done(context, work->ok ? NULL : work->error.text);
}

static struct call *start_work(const struct problems_dir *dir, const struct folder_work *wanted,
                               void *context)
{
    static const struct work_type type = {work_on_folder, release_work};
    struct folder_work *work = xcalloc(1, sizeof *work);

    *work = *wanted;
    work->root = xstrdup(dir->path);
    return worker_run(dir->loop, &type, work, on_work_done, context);
}

struct call *problems_dir_mark(struct problems_dir *dir, problems_dir_marked_fn *done,
                               void *context)
{
    return start_work(dir, &(struct folder_work){.name = {PROBLEMS_DIR_SIGN}, .done = done},
                      context);
}

struct placing {
    struct call call;
    struct call *step;
    struct problems_dir *dir;
    struct hosted_name name;
    problems_dir_placed_fn *done;
    void *context;
};

static void placing_free(struct call *call)
{
    call_cancel(&((struct placing *)call)->step);
    free(call);
}

static void on_placed(void *context, const char *failure)
{
    struct placing placing = *(struct placing *)context;

    free(context);
    placing.done(placing.context, failure ? NULL : placing.name.text, failure);
}

static void on_package_read(void *context, struct hosted_package *package, const char *why)
{
    struct placing *placing = context;
    struct problems_dir *dir = placing->dir;

    if (!package) {
        on_placed(placing, why);
        return;
    }
    struct folder_work work = {
        .package = package, .name = dmoj_problem_name(package), .done = on_placed};

    if (clock_steady_ms() >= dir->next_sweep) {
        dir->next_sweep = clock_steady_ms() + SWEEP_INTERVAL_MS;
        work.keep_unused_ms = dir->keep_unused_ms;
    }
    placing->name = work.name;
    placing->step = start_work(dir, &work, placing);
}

struct call *problems_dir_place(struct problems_dir *dir, const struct ticket *ticket,
                                problems_dir_placed_fn *done, void *context)
{
    struct placing *placing = xcalloc(1, sizeof *placing);

    *placing =
        (struct placing){.call = {placing_free}, .dir = dir, .done = done, .context = context};
    placing->step = hosting_read(dir->loop, dir->digests, ticket, on_package_read, placing);
    return &placing->call;
}
