#include "adapters/formats/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>

#include "adapters/formats/foreign_files.h"
#include "protocol/base/file.h"
#include "protocol/problem/archive.h"

#define PIECE_BYTES (64 * KIB)

struct extraction {
    struct archive *reader, *writer;
    const char *folder;
    int64_t packed_bytes, unpacked_bytes;
    struct error *error;
};

size_t unpack_stem_length(const char *name)
{
    static const char *const endings[] = {".zip",    ".kpp",     ".tar",   ".tgz",
                                          ".tar.gz", ".tar.bz2", ".tar.xz"};

    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t length = strlen(name), ending = strlen(endings[i]);

        if (length > ending && strcasecmp(name + length - ending, endings[i]) == 0)
            return length - ending;
    }
    return 0;
}

static bool fail(const struct extraction *extraction, struct archive *archive)
{
    const char *reason = archive_error_string(archive);

    return error_set(extraction->error, "cannot unpack it: %s", reason ? reason : "it is damaged");
}

static bool check_name(const char *name, struct error *error)
{
    int depth = 0;

    if (!name)
        return error_set(error, "a name in the archive is not UTF-8");
    for (const char *part = name; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");

        if (length == 0 || (length == 2 && strncmp(part, "..", 2) == 0))
            return error_set(error, "the name %s leads out of the archive", name);
        if (++depth > FOREIGN_MAX_DEPTH)
            return error_set(error, "%s is more than %d folders deep", name, FOREIGN_MAX_DEPTH);
        part += length;
    }
    return true;
}

static bool check_sizes(const struct extraction *extraction, int64_t file_bytes)
{
    const struct archive_limits *limits = &package_archive_limits;
    int64_t total = extraction->unpacked_bytes;

    if (file_bytes > limits->file_bytes || total > limits->total_bytes)
        return error_set(extraction->error,
                         "an archive may hold %" PRId64 " MiB, and %" PRId64 " MiB in one file",
                         limits->total_bytes / MIB, limits->file_bytes / MIB);
    return total <= MIB || total / limits->ratio <= extraction->packed_bytes ||
           error_set(extraction->error,
                     "the archive expands more than %" PRId64 " times; unpack it yourself",
                     limits->ratio);
}

static bool copy_contents(struct extraction *extraction)
{
    char piece[PIECE_BYTES];
    int64_t copied = 0;
    la_ssize_t length;

    while ((length = archive_read_data(extraction->reader, piece, sizeof piece)) > 0) {
        copied += length;
        extraction->unpacked_bytes += length;
        if (!check_sizes(extraction, copied))
            return false;
        if (archive_write_data(extraction->writer, piece, (size_t)length) != length)
            return fail(extraction, extraction->writer);
    }
    return length == 0 || fail(extraction, extraction->reader);
}

/* Of the entry only the name, the kind and a link's target are kept. */
static bool write_header(struct extraction *extraction, struct archive_entry *entry,
                         const char *path)
{
    const char *original = archive_entry_hardlink(entry);
    char *target = original ? xasprintf("%s/%s", extraction->folder, original) : NULL;
    struct archive_entry *copy = allocated(archive_entry_new());

    archive_entry_set_pathname(copy, path);
    archive_entry_set_mode(copy, (original ? AE_IFREG : archive_entry_filetype(entry)) | S_IRWXU);
    if (original)
        archive_entry_set_hardlink(copy, target);
    else if (archive_entry_filetype(entry) == AE_IFLNK)
        archive_entry_set_symlink(copy, archive_entry_symlink(entry));
    bool ok = archive_write_header(extraction->writer, copy) == ARCHIVE_OK ||
              fail(extraction, extraction->writer);

    archive_entry_free(copy);
    free(target);
    return ok;
}

static bool extract(struct extraction *extraction, struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry), *original = archive_entry_hardlink(entry);
    mode_t type = archive_entry_filetype(entry);
    struct error *error = extraction->error;
    struct stat status;

    if (!check_name(name, error) || (original && !check_name(original, error)))
        return false;
    if (!original && type != AE_IFREG && type != AE_IFDIR &&
        (type != AE_IFLNK || !archive_entry_symlink(entry)))
        return error_set(error, "%s is neither a file, a folder nor a link", name);
    char *path = xasprintf("%s/%s", extraction->folder, name);
    bool ok;

    if (lstat(path, &status) == 0)
        ok = type == AE_IFDIR || error_set(error, "%s is in the archive twice; keep one", name);
    else
        ok = write_header(extraction, entry, path) &&
             (original || type != AE_IFREG || copy_contents(extraction));
    free(path);
    return ok;
}

static bool extract_all(struct extraction *extraction)
{
    struct archive_entry *entry;

    for (int64_t count = 0;; count++) {
        int status = archive_read_next_header(extraction->reader, &entry);

        if (status == ARCHIVE_EOF)
            return archive_write_close(extraction->writer) == ARCHIVE_OK ||
                   fail(extraction, extraction->writer);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail(extraction, extraction->reader);
        if (count == package_archive_limits.entries)
            return error_set(extraction->error, "the archive has more than %" PRId64 " entries",
                             count);
        if (!extract(extraction, entry))
            return false;
    }
}

bool unpack_foreign(const char *path, const char *folder, struct error *error)
{
    /* libarchive gives names in the locale's encoding, and the program's own is ASCII. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    struct extraction extraction = {.reader = allocated(archive_read_new()),
                                    .writer = allocated(archive_write_disk_new()),
                                    .folder = folder,
                                    .packed_bytes = file_size(path),
                                    .error = error};

    archive_read_support_format_zip_seekable(extraction.reader);
    archive_read_support_format_tar(extraction.reader);
    archive_read_support_filter_gzip(extraction.reader);
    archive_read_support_filter_bzip2(extraction.reader);
    archive_read_support_filter_xz(extraction.reader);
    archive_write_disk_set_options(extraction.writer, ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                                                          ARCHIVE_EXTRACT_SECURE_NODOTDOT);
    bool ok = file_make_folders(folder, error) &&
              (archive_read_open_filename(extraction.reader, path, PIECE_BYTES) == ARCHIVE_OK ||
               fail(&extraction, extraction.reader)) &&
              extract_all(&extraction);

    archive_write_free(extraction.writer);
    archive_read_free(extraction.reader);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return ok;
}
