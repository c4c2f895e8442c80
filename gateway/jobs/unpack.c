#include "gateway/jobs/unpack.h"

#include <unistd.h>

#include "protocol/base/file.h"
#include "protocol/base/worker.h"

struct unpack_chore {
    char *archive;
    char *parent_folder;
    bool verifies;
    struct sha256 expected;
    struct unpacked unpacked;
    unpacked_fn *done;
};

static bool is_stale(const struct unpack_chore *chore)
{
    struct sha256 actual;
    struct error unreadable;

    return chore->verifies && !(sha256_of_file(chore->archive, &actual, &unreadable) &&
                                sha256_equal(&actual, &chore->expected));
}

static void work(void *context)
{
    struct unpack_chore *chore = context;
    struct unpacked *unpacked = &chore->unpacked;
    struct error leftovers;

    unpacked->status = UNPACKING_FAILED;
    unpacked->stale = is_stale(chore);
    if (unpacked->stale) {
        unlink(chore->archive);
        return;
    }
    unpacked->root = file_make_unique_folder(chore->parent_folder, "package", &unpacked->error);
    if (!unpacked->root)
        return;
    unpacked->folder = xasprintf("%s/files", unpacked->root);
    unpacked->builds_folder = xasprintf("%s/builds", unpacked->root);
    if (file_make_folders(unpacked->folder, &unpacked->error) &&
        file_make_folders(unpacked->builds_folder, &unpacked->error))
        unpacked->status = archive_unpack(chore->archive, unpacked->folder, &package_archive_limits,
                                          &unpacked->bytes, &unpacked->error);
    if (unpacked->status != UNPACKING_DONE)
        file_remove_tree(unpacked->root, &leftovers);
}

static void release(void *context)
{
    struct unpack_chore *chore = context;

    free(chore->archive);
    free(chore->parent_folder);
    free(chore->unpacked.root);
    free(chore->unpacked.folder);
    free(chore->unpacked.builds_folder);
    free(chore);
}

static void on_worked(void *context, void *worked)
{
    struct unpack_chore *chore = worked;

    chore->done(context, &chore->unpacked);
}

struct call *unpack_package(struct loop *loop, const char *archive, const struct sha256 *to_verify,
                            const char *parent_folder, unpacked_fn *done, void *context)
{
    static const struct chore_type type = {work, release};
    struct unpack_chore *chore = xcalloc(1, sizeof *chore);

    chore->archive = xstrdup(archive);
    chore->parent_folder = xstrdup(parent_folder);
    chore->verifies = to_verify != NULL;
    if (to_verify)
        chore->expected = *to_verify;
    chore->done = done;
    return worker_run(loop, &type, chore, on_worked, context);
}
