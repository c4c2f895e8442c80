#include "protocol/problem/zip_reader.h"

#include <errno.h>
#include <inttypes.h>

#include "protocol/base/file.h"

/* Room for the longest name and the usual extra fields, and for the search from the file's end. */
#define LIST_BYTES_PER_ENTRY 512
#define LIST_SEARCH_BYTES (256 * KIB)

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

enum unpacking zip_reader_open(struct zip_reader *reader, const char *path, int64_t max_entries,
                               struct error *error)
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

void zip_reader_close(struct zip_reader *reader)
{
    if (reader->zip)
        zip_discard(reader->zip);
    if (reader->file)
        fclose(reader->file);
}

enum unpacking zip_reader_blame(const struct zip_reader *reader, const zip_error_t *fault)
{
    return ferror(reader->file) || zip_error_code_zip(fault) == ZIP_ER_MEMORY ? UNPACKING_FAILED
                                                                              : UNPACKING_REFUSED;
}
