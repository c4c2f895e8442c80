#include "gateway/jobs/unpack.h"

#include <errno.h>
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

/* A new download cures an archive that is gone or unreadable, but no lack of descriptors. */
static bool verify(struct unpack_chore *chore)
{
    struct unpacked *unpacked = &chore->unpacked;
    struct sha256 actual;

    if (sha256_of_file(chore->archive, &actual, &unpacked->error) &&
        sha256_equal(&actual, &chore->expected))
        return true;
    unpacked->stale = unpacked->error.cause != EMFILE && unpacked->error.cause != ENFILE;
    if (unpacked->stale)
        unlink(chore->archive);
    return false;
}

static void work(void *context)
{
    struct unpack_chore *chore = context;
    struct unpacked *unpacked = &chore->unpacked;

    unpacked->status = UNPACKING_FAILED;
    if (chore->verifies && !verify(chore))
        return;
    unpacked->root = file_make_work_folder(chore->parent_folder, "package", &unpacked->error);
    if (!unpacked->root)
        return;
    unpacked->folder = xasprintf("%s/files", unpacked->root);
    unpacked->builds_folder = xasprintf("%s/builds", unpacked->root);
    if (file_make_folders(unpacked->folder, &unpacked->error) &&
        file_make_folders(unpacked->builds_folder, &unpacked->error))
        unpacked->status = archive_unpack(chore->archive, unpacked->folder, &package_archive_limits,
                                          &unpacked->bytes, &unpacked->error);
    if (unpacked->status == UNPACKING_DONE) {
        unpacked->inventory = inventory_take(unpacked->root, unpacked->bytes, &unpacked->error);
        unpacked->status = unpacked->inventory ? UNPACKING_DONE : UNPACKING_FAILED;
    }
}

static void release(void *context)
{
    struct unpack_chore *chore = context;

    free(chore->archive);
    free(chore->parent_folder);
    free(chore->unpacked.root);
    free(chore->unpacked.folder);
    free(chore->unpacked.builds_folder);
    inventory_free(chore->unpacked.inventory);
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
