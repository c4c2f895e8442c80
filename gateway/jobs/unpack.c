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
static bool verify(struct unpack_chore *payload)
{
    struct unpacked *unpacked = &payload->unpacked;
    struct sha256 actual;

    if (sha256_of_file(payload->archive, &actual, &unpacked->error) &&
        sha256_equal(&actual, &payload->expected))
        return true;
    unpacked->stale = unpacked->error.cause != EMFILE && unpacked->error.cause != ENFILE;
    if (unpacked->stale)
        unlink(payload->archive);
    return false;
}

static void work(void *context)
{
    struct unpack_chore *payload = context;
    struct unpacked *unpacked = &payload->unpacked;

    unpacked->status = UNPACKING_FAILED;
    if (payload->verifies && !verify(payload))
        return;
    unpacked->root = file_make_work_folder(payload->parent_folder, "package", &unpacked->error);
    if (!unpacked->root)
        return;
    unpacked->folder = xasprintf("%s/files", unpacked->root);
    unpacked->builds_folder = xasprintf("%s/builds", unpacked->root);
    if (file_make_folders(unpacked->folder, &unpacked->error) &&
        file_make_folders(unpacked->builds_folder, &unpacked->error))
        unpacked->status =
            archive_unpack(payload->archive, unpacked->folder, &package_archive_limits,
                           &unpacked->bytes, &unpacked->error);
    if (unpacked->status == UNPACKING_DONE) {
        unpacked->inventory = inventory_take(unpacked->root, unpacked->bytes, &unpacked->error);
        unpacked->status = unpacked->inventory ? UNPACKING_DONE : UNPACKING_FAILED;
    }
}

static void release(void *context)
{
    struct unpack_chore *payload = context;

    free(payload->archive);
    free(payload->parent_folder);
    free(payload->unpacked.root);
    free(payload->unpacked.folder);
    free(payload->unpacked.builds_folder);
    inventory_free(payload->unpacked.inventory);
    free(payload);
}

static void on_worked(void *context, void *worked)
{
    struct unpack_chore *payload = worked;

    payload->done(context, &payload->unpacked);
}

struct call *unpack_package(struct loop *loop, const char *archive, const struct sha256 *to_verify,
                            const char *parent_folder, unpacked_fn *done, void *context)
{
    static const struct work_type type = {work, release};
    struct unpack_chore *payload = xcalloc(1, sizeof *payload);

    payload->archive = xstrdup(archive);
    payload->parent_folder = xstrdup(parent_folder);
    payload->verifies = to_verify != NULL;
    if (to_verify)
        payload->expected = *to_verify;
    payload->done = done;
    return worker_run(loop, &type, payload, on_worked, context);
}
