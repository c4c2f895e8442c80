#include "adapters/shared/zip_writer.h"

#include <zip.h>

#include "protocol/base/scratch.h"
#include "protocol/base/shortage.h"

static bool add_member(zip_t *archive, const struct zip_member *member)
{
    zip_source_t *source = member->path
                               ? zip_source_file(archive, member->path, 0, -1)
                               : zip_source_buffer(archive, member->bytes, member->length, 0);
    zip_int64_t index = source ? zip_file_add(archive, member->name, source, 0) : -1;

    if (index < 0) {
        zip_source_free(source);
        return false;
    }
    return zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0;
}

bool zip_writer_write(const char *path, const struct zip_member *members, size_t count,
                      struct error *error)
{
    bool ok = scratch_move_to_disk(path, error);

    for (size_t i = 0; ok && i < count; i++)
        ok = scratch_move_to_disk(members[i].path, error);
    if (!ok)
        return false;
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);

    if (!archive)
        return error_set(error, "cannot create %s", path);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_member(archive, &members[i]);
    if (ok && zip_close(archive) == 0)
        return true;
    shortage_note(zip_error_code_system(zip_get_error(archive)));
    error_set(error, "cannot write %s: %s", path, zip_strerror(archive));
    zip_discard(archive);
    return false;
}
