/* A package as it comes from the Server: a ZIP. */
#include "protocol/problem/archive.h"

#include <ftw.h>

#include "tests/fuzz/support/invariants.h"

/* Low, so that small inputs reach them. */
static const struct archive_limits limits = {
    .entries = 24, .file_bytes = 4 * KIB, .total_bytes = 6 * KIB, .ratio = 20};

static struct tally {
    int64_t outside; /* beside the folder that is unpacked into */
    int64_t files, folders, bytes;
} found;

static int count_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)path;
    assert(type == FTW_F || type == FTW_D);
    if (place->level < 2) {
        found.outside++;
    } else if (type == FTW_D) {
        found.folders++;
    } else {
        assert(S_ISREG(status->st_mode) && (status->st_mode & 07333) == 0);
        assert(status->st_size <= limits.file_bytes);
        found.files++;
        found.bytes += status->st_size;
    }
    return 0;
}

static void check_left_behind(const char *parent)
{
    found = (struct tally){0};
    int status = nftw(parent, count_entry, 16, FTW_PHYS);

    assert(status == 0 && found.outside == 2); /* the parent and the folder */
    assert(found.files <= limits.entries && found.folders <= limits.entries);
    assert(found.bytes <= limits.total_bytes);
}

bool fuzz_one(struct input input)
{
    char *path = scratch_file("package.zip", input);
    char *parent = scratch_folder("parent"), *folder = scratch_folder("parent/package");
    struct error error = {0};
    int64_t bytes;
    enum unpacking status = archive_unpack(path, folder, &limits, &bytes, &error);

    assert(status != UNPACKING_FAILED); /* the machine is sound, and the job would wait for good */
    check_left_behind(parent);
    assert(status != UNPACKING_DONE || bytes == found.bytes);

    struct package *package =
        status == UNPACKING_DONE ? package_load(folder, STANDARD_IO_TYPE, NULL, &error) : NULL;
    bool is_taken = package;
    if (package)
        check_package(package, input_hash(input));
    else
        check_sentence(error.text);
    package_free(package);
    free(folder);
    free(parent);
    free(path);
    return is_taken;
}
