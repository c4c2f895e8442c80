#include "gateway/cli/export/bundle.h"

#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

#include "protocol/base/file.h"

#define MAX_BYTES (256 * MIB)    /* the Client's */
#define ENTRY_OVERHEAD_BYTES KIB /* its headers in the ZIP, and its share of the manifest */

struct bundle {
    const char *path;
    zip_t *zip; /* NULL once written */
    json_object *problems;
    int64_t bytes;
};

static bool check_folder(const char *path, struct error *error)
{
    char *copy = xstrdup(path);
    bool ok =
        access(dirname(copy), W_OK | X_OK) == 0 || error_errno(error, "cannot write %s", path);

    free(copy);
    return ok;
}

struct bundle *bundle_new(const char *path, struct error *error)
{
    if (!check_folder(path, error))
        return NULL;
    if (access(path, F_OK) == 0 && file_size(path) < 0) {
        error_set(error, "cannot write %s: it is not a regular file", path);
        return NULL;
    }
    int code;
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, &code);

    if (!zip) {
        zip_error_t reason;

        zip_error_init_with_code(&reason, code);
        error_set(error, "cannot write %s: %s", path, zip_error_strerror(&reason));
        zip_error_fini(&reason);
        return NULL;
    }
    struct bundle *bundle = xcalloc(1, sizeof *bundle);

    *bundle = (struct bundle){.path = path, .zip = zip, .problems = json_new_array()};
    return bundle;
}

static bool fail(const struct bundle *bundle, struct error *error)
{
    return error_set(error, "cannot write %s: %s", bundle->path, zip_strerror(bundle->zip));
}

static bool add_entry(struct bundle *bundle, const char *name, zip_source_t *source,
                      struct error *error)
{
    if (source && zip_file_add(bundle->zip, name, source, 0) >= 0)
        return true;
    zip_source_free(source);
    return fail(bundle, error);
}

static bool has_file(const struct bundle *bundle, const struct draft_file *file)
{
    char *name = xasprintf("files/%s", file->sha256.hex);
    bool found = zip_name_locate(bundle->zip, name, 0) >= 0;

    free(name);
    return found;
}

static int64_t added_bytes(const struct bundle *bundle, const struct draft *draft)
{
    int64_t bytes = 0;

    for (const struct draft_file *file = draft->files; file < draft->files + DRAFT_FILE_COUNT;
         file++)
        if (file->name)
            bytes += ENTRY_OVERHEAD_BYTES + (has_file(bundle, file) ? 0 : file_size(file->path));
    return bytes;
}

bool bundle_has_room(const struct bundle *bundle, const struct draft *draft, struct error *error)
{
    return bundle->bytes + added_bytes(bundle, draft) <= MAX_BYTES ||
           error_set(error, "the Client imports %" PRId64 " MiB at most", MAX_BYTES / MIB);
}

static bool add_file(struct bundle *bundle, json_object *files, const struct draft_file *file,
                     const char *scope, struct error *error)
{
    json_object *listed = json_new_object();
    char *name = xasprintf("files/%s", file->sha256.hex);
    bool ok = has_file(bundle, file) ||
              add_entry(bundle, name, zip_source_file(bundle->zip, file->path, 0, 0), error);

    json_set_string(listed, "name", file->name);
    json_set_string(listed, "scope", scope);
    json_set_string(listed, "sha256", file->sha256.hex);
    json_append(files, listed);
    free(name);
    return ok;
}

bool bundle_add(struct bundle *bundle, const struct draft *draft, struct error *error)
{
    json_object *problem = draft_describe(draft);
    json_object *files = json_new_array();

    json_set_string(problem, "note", DRAFT_NOTE);
    json_set(problem, "props", json_object_get(draft->props));
    json_set(problem, "files", files);
    json_append(bundle->problems, problem);
    bundle->bytes += added_bytes(bundle, draft);
    for (size_t i = 0; i < DRAFT_FILE_COUNT; i++)
        if (draft->files[i].name && !add_file(bundle, files, &draft->files[i],
                                              i == DRAFT_PACKAGE ? "runner" : "participant", error))
            return false;
    return true;
}

bool bundle_write(struct bundle *bundle, struct error *error)
{
    json_object *manifest = json_new_object();

    json_set_string(manifest, "type", "algojudge-bundle@1");
    json_set_string(manifest, "exportedAt", clock_format(clock_wall_ms()).text);
    json_set_string(manifest, "kind", "problem");
    json_set(manifest, "problems", json_object_get(bundle->problems));
    const char *text = json_print(manifest);
    zip_source_t *source = zip_source_buffer(bundle->zip, text, strlen(text), 0);
    bool ok = add_entry(bundle, "bundle.json", source, error) &&
              (zip_close(bundle->zip) == 0 || fail(bundle, error));

    if (ok)
        bundle->zip = NULL;
    json_object_put(manifest);
    return ok;
}

void bundle_free(struct bundle *bundle)
{
    if (!bundle)
        return;
    if (bundle->zip)
        zip_discard(bundle->zip);
    json_object_put(bundle->problems);
    free(bundle);
}
