/* Two passes. The first judges names and declared sizes, so that most bad archives write nothing.
 * The second unpacks, and holds each file to the size that it declared. No link is ever created, so
 * a name without ".." cannot lead out of the folder. */
#include "protocol/problem/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"

/* Room for the longest name and the usual extra fields, and for the search from the file's end. */
#define LIST_BYTES_PER_ENTRY 512
#define LIST_SEARCH_BYTES (256 * KIB)

/* Gives libzip the file within a budget. libzip loads the whole list of entries before it says how
 * many there are, so a file with millions of them must be stopped while that list is being read. */
struct zip_reader {
    zip_t *zip;
    FILE *file;
    int64_t size;
    int64_t budget; /* the bytes that may still be read */
    zip_error_t fault;
};

/* Whose fault it was that libzip failed. */
static enum unpacking zip_reader_blame(const struct zip_reader *reader, const zip_error_t *fault)
{
    return ferror(reader->file) || zip_error_code_zip(fault) == ZIP_ER_MEMORY ? UNPACKING_FAILED
                                                                              : UNPACKING_REFUSED;
}

static zip_int64_t fail(struct zip_reader *reader, int code)
{
    zip_error_set(&reader->fault, code, errno);
    return -1;
}

static zip_int64_t read_bytes(struct zip_reader *reader, void *bytes, size_t length)
{
    size_t count = fread(bytes, 1, length, reader->file);

    reader->budget -= (int64_t)count;
    return ferror(reader->file) || reader->budget < 0 ? fail(reader, ZIP_ER_READ)
                                                      : (zip_int64_t)count;
}

static zip_int64_t seek(struct zip_reader *reader, void *arguments, zip_uint64_t length)
{
    zip_int64_t offset = zip_source_seek_compute_offset((zip_uint64_t)ftello(reader->file),
                                                        (zip_uint64_t)reader->size, arguments,
                                                        length, &reader->fault);

    if (offset < 0)
        return fail(reader, ZIP_ER_INCONS);
    return fseeko(reader->file, offset, SEEK_SET) == 0 ? 0 : fail(reader, ZIP_ER_SEEK);
}

static zip_int64_t describe(const struct zip_reader *reader, zip_stat_t *status)
{
    zip_stat_init(status);
    status->size = (zip_uint64_t)reader->size;
    status->valid = ZIP_STAT_SIZE;
    return sizeof *status;
}

static zip_int64_t serve(void *context, void *data, zip_uint64_t length, zip_source_cmd_t command)
{
    struct zip_reader *reader = context;

    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_READ:
        return read_bytes(reader, data, length);
    case ZIP_SOURCE_SEEK:
        return seek(reader, data, length);
    case ZIP_SOURCE_TELL:
        return ftello(reader->file);
    case ZIP_SOURCE_STAT:
        return describe(reader, data);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&reader->fault, data, length);
    default: /* opening, closing and freeing, which the reader's owner does */
        return 0;
    }
}

static enum unpacking open_zip(struct zip_reader *reader, struct error *error)
{
    zip_error_t fault;

    zip_error_init(&fault);
    zip_source_t *source = allocated(zip_source_function_create(serve, reader, &fault));
    reader->zip = zip_open_from_source(source, ZIP_RDONLY, &fault);
    if (reader->zip)
        return UNPACKING_DONE;

    enum unpacking blame = zip_reader_blame(reader, &fault);
    if (blame == UNPACKING_FAILED)
        error_set(error, "cannot read the archive: %s", zip_error_strerror(&fault));
    else
        error_set(error,
                  "it is not a ZIP archive, or is cut off or damaged (%s); pack it again as ZIP",
                  zip_error_strerror(&fault));
    zip_source_free(source);
    zip_error_fini(&fault);
    return blame;
}

/* `reader` must stay where it is, and be closed whatever this returns. */
static enum unpacking zip_reader_open(struct zip_reader *reader, const char *path,
                                      int64_t max_entries, struct error *error)
{
    *reader = (struct zip_reader){.size = file_size(path),
                                  .budget = LIST_SEARCH_BYTES + max_entries * LIST_BYTES_PER_ENTRY};
    reader->file = fopen(path, "rbe");
    if (!reader->file) {
        error_errno(error, "cannot open %s", path);
        return UNPACKING_FAILED;
    }
    /* libzip would take it for an archive without entries. */
    if (reader->size <= 0) {
        error_set(error, "it is not a ZIP archive: it is %s",
                  reader->size == 0 ? "empty" : "no regular file");
        return UNPACKING_REFUSED;
    }

    enum unpacking status = open_zip(reader, error);
    if (reader->budget < 0 || (reader->zip && zip_get_num_entries(reader->zip, 0) > max_entries)) {
        error_set(error, "the archive has too many entries; the limit is %" PRId64, max_entries);
        return UNPACKING_REFUSED;
    }
    reader->budget = INT64_MAX;
    return status;
}

static void zip_reader_close(struct zip_reader *reader)
{
    if (reader->zip)
        zip_discard(reader->zip);
    if (reader->file)
        fclose(reader->file);
}

#define NAME_BYTES 255
#define NAME_ALPHABET TEXT_ALPHANUMERIC "._-/"

const struct archive_limits package_archive_limits = {
    .entries = 10000, .file_bytes = 256 * MIB, .total_bytes = GIB, .ratio = 1000};

struct unpacker {
    struct zip_reader reader;
    const struct archive_limits *limits;
    int folder;
    int64_t folder_count;
    int64_t packed_bytes;
    int64_t unpacked_bytes;
    enum unpacking blame; /* for a step that returns false */
    struct error *error;
};

typedef bool entry_fn(struct unpacker *unpacker, const zip_stat_t *entry);

static bool climbs_out(const char *name)
{
    for (const char *dots = strstr(name, ".."); dots; dots = strstr(dots + 1, ".."))
        if ((dots == name || dots[-1] == '/') && (dots[2] == '/' || dots[2] == '\0'))
            return true;
    return false;
}

static const char *flaw_of_name(const char *name)
{
    if (!name[0])
        return "is empty";
    if (strlen(name) > NAME_BYTES)
        return "is longer than 255 bytes; shorten it";
    if (strchr(name, '\\'))
        return "has a backslash; folders must be separated by \"/\", so use another ZIP tool";
    if (name[0] == '/')
        return "is an absolute path; make it relative to the archive's root";
    if (climbs_out(name))
        return "leaves its folder through \"..\"; make it relative to the archive's root";
    if (!text_is_made_of(name, NAME_ALPHABET, NAME_BYTES))
        return "has a character other than A-Z, a-z, 0-9, \".\", \"_\", \"-\" and \"/\"; rename it";
    return NULL;
}

bool archive_check_name(const char *name, struct error *error)
{
    const char *flaw = flaw_of_name(name);

    if (!flaw)
        return true;
    char *shown = text_one_line(name);
    error_set(error, "the name \"%.*s\" %s", NAME_BYTES, shown, flaw);
    free(shown);
    return false;
}

static bool is_folder(const zip_stat_t *entry)
{
    return entry->name[strlen(entry->name) - 1] == '/';
}

static bool is_link(zip_t *zip, const zip_stat_t *entry)
{
    zip_uint8_t system;
    zip_uint32_t attributes;

    return zip_file_get_external_attributes(zip, entry->index, 0, &system, &attributes) == 0 &&
           system == ZIP_OPSYS_UNIX && S_ISLNK(attributes >> 16);
}

static bool count_sizes(struct unpacker *unpacker, const zip_stat_t *entry)
{
    const struct archive_limits *limits = unpacker->limits;

    if (entry->size > (uint64_t)limits->file_bytes)
        return error_set(unpacker->error,
                         "%s has %" PRIu64 " bytes; a file may have at most %" PRId64, entry->name,
                         entry->size, limits->file_bytes);
    unpacker->packed_bytes += (int64_t)MIN(entry->comp_size, (uint64_t)unpacker->reader.size);
    unpacker->unpacked_bytes += (int64_t)entry->size;
    if (unpacker->unpacked_bytes > limits->total_bytes)
        return error_set(unpacker->error,
                         "the files together have more than the %" PRId64 " bytes allowed",
                         limits->total_bytes);
    return true;
}

static bool check_entry(struct unpacker *unpacker, const zip_stat_t *entry)
{
    struct error *error = unpacker->error;

    if (!archive_check_name(entry->name, error))
        return false;
    if (is_link(unpacker->reader.zip, entry))
        return error_set(error, "%s is a symbolic link; pack the file itself", entry->name);
    if (entry->encryption_method != ZIP_EM_NONE)
        return error_set(error, "%s is encrypted; pack it without a password", entry->name);
    if (!zip_compression_method_supported(entry->comp_method, 0))
        return error_set(error,
                         "%s has the unsupported compression method %d; pack it with deflate",
                         entry->name, entry->comp_method);
    return is_folder(entry) || count_sizes(unpacker, entry);
}

static bool check_ratio(const struct unpacker *unpacker)
{
    int64_t ratio = unpacker->unpacked_bytes / MAX(unpacker->packed_bytes, 1);

    return ratio <= unpacker->limits->ratio ||
           error_set(unpacker->error,
                     "the archive expands %" PRId64 " times, and the limit is %" PRId64
                     "; pack it with less compression",
                     ratio, unpacker->limits->ratio);
}

static bool fail_to_read(struct unpacker *unpacker, const char *name, zip_error_t *fault)
{
    unpacker->blame = zip_reader_blame(&unpacker->reader, fault);
    if (unpacker->blame == UNPACKING_FAILED)
        return error_set(unpacker->error, "cannot read %s: %s", name, zip_error_strerror(fault));
    return error_set(unpacker->error, "%s is damaged (%s); pack the archive again", name,
                     zip_error_strerror(fault));
}

static bool fail_to_write(struct unpacker *unpacker, const char *name)
{
    unpacker->blame = UNPACKING_FAILED;
    return error_errno(unpacker->error, "cannot write %s", name);
}

static bool refuse_clash(struct unpacker *unpacker, const char *name)
{
    return error_set(unpacker->error, "%s is both a file and a folder; rename one of them", name);
}

static bool folder_exists(const struct unpacker *unpacker, const char *name)
{
    struct stat status;

    return fstatat(unpacker->folder, name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

static bool make_folder(struct unpacker *unpacker, const char *name)
{
    if (folder_exists(unpacker, name))
        return true;
    /* A name can imply a hundred folders, and each takes disk space that no size accounts for. */
    if (++unpacker->folder_count > unpacker->limits->entries)
        return error_set(unpacker->error, "the archive has too many folders; the limit is %" PRId64,
                         unpacker->limits->entries);
    if (mkdirat(unpacker->folder, name, 0755) == 0)
        return true;
    return errno == EEXIST ? refuse_clash(unpacker, name) : fail_to_write(unpacker, name);
}

static bool make_folders_on_the_way(struct unpacker *unpacker, const char *name)
{
    bool ok = true;

    for (const char *end = strchr(name, '/'); ok && end; end = strchr(end + 1, '/')) {
        char *folder = xstrndup(name, (size_t)(end - name));

        ok = make_folder(unpacker, folder);
        free(folder);
    }
    return ok;
}

static bool refuse_size(struct unpacker *unpacker, const zip_stat_t *entry, const char *real)
{
    return error_set(unpacker->error,
                     "%s is %s than its declared size of %" PRIu64 " bytes; pack the archive again",
                     entry->name, real, entry->size);
}

static bool copy_bytes(struct unpacker *unpacker, const zip_stat_t *entry, zip_file_t *from, int to)
{
    char piece[64 * KIB];
    uint64_t copied = 0;
    zip_int64_t length;

    /* A bad checksum shows only on the read after the last byte. */
    while ((length = zip_fread(from, piece, sizeof piece)) > 0) {
        copied += (uint64_t)length;
        if (copied > entry->size)
            return refuse_size(unpacker, entry, "larger");
        if (!file_write_all(to, piece, (size_t)length))
            return fail_to_write(unpacker, entry->name);
    }
    /* libzip calls a file that is whole but too short inconsistent, which tells nobody much. */
    zip_error_t *fault = zip_file_get_error(from);
    if (copied < entry->size && (length == 0 || zip_error_code_zip(fault) == ZIP_ER_INCONS))
        return refuse_size(unpacker, entry, "smaller");
    return length == 0 || fail_to_read(unpacker, entry->name, fault);
}

static bool fill_file(struct unpacker *unpacker, const zip_stat_t *entry, int fd)
{
    zip_file_t *file = zip_fopen_index(unpacker->reader.zip, entry->index, 0);

    if (!file)
        return fail_to_read(unpacker, entry->name, zip_get_error(unpacker->reader.zip));
    bool ok = copy_bytes(unpacker, entry, file, fd);
    zip_fclose(file);
    return ok;
}

static bool unpack_file(struct unpacker *unpacker, const zip_stat_t *entry)
{
    int fd = openat(unpacker->folder, entry->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);

    if (fd < 0 && errno != EEXIST)
        return fail_to_write(unpacker, entry->name);
    if (fd < 0 && folder_exists(unpacker, entry->name))
        return refuse_clash(unpacker, entry->name);
    if (fd < 0)
        return error_set(unpacker->error, "%s is in the archive twice; keep one", entry->name);

    bool ok = fill_file(unpacker, entry, fd);
    if (close(fd) != 0 && ok)
        return fail_to_write(unpacker, entry->name);
    return ok;
}

static bool unpack_entry(struct unpacker *unpacker, const zip_stat_t *entry)
{
    return make_folders_on_the_way(unpacker, entry->name) &&
           (is_folder(entry) || unpack_file(unpacker, entry));
}

static bool for_each_entry(struct unpacker *unpacker, entry_fn *visit)
{
    zip_t *zip = unpacker->reader.zip;

    for (zip_int64_t i = 0; i < zip_get_num_entries(zip, 0); i++) {
        zip_stat_t entry;

        if (zip_stat_index(zip, (zip_uint64_t)i, 0, &entry) != 0)
            return fail_to_read(unpacker, "the list of entries", zip_get_error(zip));
        if (!visit(unpacker, &entry))
            return false;
    }
    return true;
}

static bool unpack_into(struct unpacker *unpacker, const char *folder)
{
    if (!for_each_entry(unpacker, check_entry) || !check_ratio(unpacker))
        return false;
    unpacker->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (unpacker->folder < 0)
        return fail_to_write(unpacker, folder);

    bool ok = for_each_entry(unpacker, unpack_entry);
    close(unpacker->folder);
    return ok;
}

enum unpacking archive_unpack(const char *path, const char *folder,
                              const struct archive_limits *limits, int64_t *unpacked_bytes,
                              struct error *error)
{
    struct unpacker unpacker = {.limits = limits, .blame = UNPACKING_REFUSED, .error = error};
    enum unpacking status = zip_reader_open(&unpacker.reader, path, limits->entries, error);

    if (status == UNPACKING_DONE && !unpack_into(&unpacker, folder))
        status = unpacker.blame;
    zip_reader_close(&unpacker.reader);
    *unpacked_bytes = status == UNPACKING_DONE ? unpacker.unpacked_bytes : 0;
    return status;
}
