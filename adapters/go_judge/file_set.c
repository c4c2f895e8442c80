#include "adapters/go_judge/file_set.h"

#include <string.h>
#include <utlist.h>

#include "adapters/go_judge/api.h"
#include "adapters/go_judge/cleanup.h"
#include "adapters/go_judge/kept_inputs.h"
#include "adapters/shared/stream.h"
#include "protocol/base/http.h"
#include "protocol/base/text.h"

#define STORE_BLOCK_BYTES (4 * KIB)

/* Tests a store for room. It is several blocks, since a run's other collectors free some. */
static const char filler[64 * KIB] = {0};

struct go_judge_file {
    struct go_judge_file_set *files;
    char *path;             /* NULL for one that only waits to be deleted */
    json_object *reference; /* shared with the requests that name it */
    enum file_lifetime lifetime;
    bool may_be_kept;
    bool is_kept; /* for later jobs, and so not this file set's to delete */
    struct call *deletion;
    struct go_judge_file *prev, *next;
};

struct go_judge_file_set {
    const struct go_judge *service;
    const char *file_name;
    struct go_judge_file *items;
    bool has_left_files;
    bool lost;

    struct call *transfer;
    struct go_judge_file *moving;
    char *kept_name;    /* of an upload that is to be kept; else NULL */
    char *partial_path; /* of a download */
    FILE *partial;
    outcome_fn *done;
    struct judge_call *owner;
};

static const char *id_of(const struct go_judge_file *item)
{
    return json_member_string(item->reference, "fileId");
}

static struct go_judge_file *add_item(struct go_judge_file_set *files, const char *path,
                                      enum file_lifetime lifetime)
{
    struct go_judge_file *item = xcalloc(1, sizeof *item);

    *item = (struct go_judge_file){.files = files,
                                   .path = xstrdup(path),
                                   .reference = json_new_object(),
                                   .lifetime = lifetime};
    DL_APPEND(files->items, item);
    return item;
}

static void remove_item(struct go_judge_file_set *files, struct go_judge_file *item)
{
    DL_DELETE(files->items, item);
    call_cancel(&item->deletion);
    json_object_put(item->reference);
    free(item->path);
    free(item);
}

static struct call *send_about(const struct go_judge_file *item, struct http_request request,
                               http_done_fn *done, void *context)
{
    const struct go_judge *service = item->files->service;

    return go_judge_send_file(&service->endpoint, id_of(item), request, done, context);
}

static void on_uploaded(void *context, const struct http_answer *answer)
{
    struct go_judge_file_set *files = context;
    json_object *id = go_judge_parse(answer, json_type_string);
    struct error error;

    files->transfer = NULL;
    if (go_judge_is_file_id(json_object_get_string(id))) {
        json_set(files->moving->reference, "fileId", id);
        files->moving->is_kept =
            files->kept_name && kept_inputs_add(files->service->inputs, files->moving->path,
                                                files->kept_name, id_of(files->moving));
        files->done(files->owner, OUTCOME_DONE, NULL);
        return;
    }
    json_object_put(id);
    enum outcome outcome = go_judge_refusal(files->service, answer, &error);
    error_prefix(&error, "go-judge did not store a file%s",
                 http_answered(answer, 500) ? ", so its file store may be full" : "");
    if (http_answered(answer, 500) && kept_inputs_make_room(files->service->inputs))
        outcome = OUTCOME_BUSY;
    files->done(files->owner, outcome, error.text);
}

/* An item without a path is sent as the filler. */
static void upload(struct go_judge_file_set *files, struct go_judge_file *item)
{
    text_replace(&files->kept_name, item->may_be_kept
                                        ? kept_inputs_name_for(files->service->inputs, item->path)
                                        : NULL);

    struct http_part part = {.name = "file",
                             .file_name = files->kept_name ? files->kept_name : files->file_name,
                             .content_type = "application/octet-stream",
                             .bytes = filler,
                             .length = sizeof filler,
                             .path = item->path};

    files->moving = item;
    files->transfer =
        send_about(item, (struct http_request){.method = "POST", .parts = &part, .part_count = 1},
                   on_uploaded, files);
}

bool file_set_upload_one(struct go_judge_file_set *files)
{
    struct go_judge_file *item = files->items;

    while (item && id_of(item))
        item = item->next;
    if (item)
        upload(files, item);
    return item != NULL;
}

bool file_set_is_deleting(const struct go_judge_file_set *files)
{
    const struct go_judge_file *item = files->items;

    while (item && !item->deletion)
        item = item->next;
    return item != NULL;
}

/* A file that stays is no reason to fail a job. */
static void on_deleted(void *context, const struct http_answer *answer)
{
    struct go_judge_file *item = context;
    struct go_judge_file_set *files = item->files;

    item->deletion = NULL;
    if (!http_answered(answer, 200) && !http_answered(answer, 404))
        files->has_left_files = true;
    remove_item(files, item);
    if (!files->transfer && !file_set_is_deleting(files))
        files->done(files->owner, OUTCOME_DONE, NULL);
}

void file_set_delete_released(struct go_judge_file_set *files)
{
    struct go_judge_file *item;

    DL_FOREACH (files->items, item)
        if (!item->path && !item->deletion)
            item->deletion =
                send_about(item, (struct http_request){.method = "DELETE"}, on_deleted, item);
}

static void drop_partial(struct go_judge_file_set *files)
{
    if (files->partial)
        fclose(files->partial);
    if (files->partial_path)
        file_remove(files->partial_path);
    files->partial = NULL;
    text_replace(&files->partial_path, NULL);
}

static bool keep_partial(struct go_judge_file_set *files, struct error *error)
{
    FILE *file = files->partial;

    files->partial = NULL;
    return stream_close(file, true, error) &&
           (file_rename(files->partial_path, files->moving->path) ||
            error_errno(error, "cannot create %s", files->moving->path));
}

static void on_downloaded(void *context, const struct http_answer *answer)
{
    struct go_judge_file_set *files = context;
    enum outcome outcome = OUTCOME_DONE;
    struct error error;

    files->transfer = NULL;
    files->lost = http_answered(answer, 404);
    if (files->lost)
        remove_item(files, files->moving);
    else if (!http_answered(answer, 200))
        outcome = go_judge_refusal(files->service, answer, &error);
    else if (!keep_partial(files, &error))
        outcome = OUTCOME_FAILED;
    drop_partial(files);

    /* A full store cuts a run's output at the end of a block, and the judge does not say so. */
    if (outcome == OUTCOME_DONE && !files->lost &&
        file_size(files->moving->path) % STORE_BLOCK_BYTES == 0)
        upload(files, add_item(files, NULL, FILE_FOR_ONE_STEP));
    else
        files->done(files->owner, outcome, outcome == OUTCOME_DONE ? NULL : error.text);
}

void file_set_download(struct go_judge_file_set *files, const struct go_judge_product *product)
{
    struct error error;

    files->moving = add_item(files, product->path, product->lifetime);
    json_set_string(files->moving->reference, "fileId", product->id);
    files->partial_path = xasprintf("%s.%s", product->path, files->file_name);
    files->partial = stream_open(files->partial_path, "wbe", &error);
    if (!files->partial) {
        files->done(files->owner, OUTCOME_FAILED, error.text);
        return;
    }
    files->transfer = send_about(files->moving,
                                 (struct http_request){.method = "GET",
                                                       .sink = stream_to_file,
                                                       .sink_context = files->partial,
                                                       .max_answer_bytes = product->max_bytes},
                                 on_downloaded, files);
}

static struct go_judge_file *find_or_add(struct go_judge_file_set *files, const char *path,
                                         enum file_lifetime lifetime)
{
    struct go_judge_file *item = files->items;

    while (item && !text_equal(item->path, path))
        item = item->next;
    return item ? item : add_item(files, path, lifetime);
}

json_object *file_set_refer(struct go_judge_file_set *files, const char *path,
                            enum file_lifetime lifetime)
{
    return json_object_get(find_or_add(files, path, lifetime)->reference);
}

json_object *file_set_refer_to_input(struct go_judge_file_set *files, const char *path)
{
    struct go_judge_file *item = find_or_add(files, path, FILE_FOR_ONE_STEP);

    if (!id_of(item)) {
        json_set_string(item->reference, "fileId", kept_inputs_find(files->service->inputs, path));
        item->is_kept = id_of(item) != NULL;
        item->may_be_kept = true;
    }
    return json_object_get(item->reference);
}

void file_set_release(struct go_judge_file_set *files, enum file_lifetime lifetime)
{
    struct go_judge_file *item, *next;

    DL_FOREACH_SAFE (files->items, item, next) {
        if (item->lifetime <= lifetime && id_of(item) && !item->is_kept)
            text_replace(&item->path, NULL);
        else if (item->lifetime <= lifetime)
            remove_item(files, item);
    }
}

bool file_set_is_named_in(const struct go_judge_file_set *files, const char *message)
{
    for (const struct go_judge_file *item = files->items; item; item = item->next)
        if (id_of(item) && strstr(message, id_of(item)))
            return true;
    return false;
}

void file_set_upload_again(struct go_judge_file_set *files)
{
    for (struct go_judge_file *item = files->items; item; item = item->next) {
        struct go_judge_inputs *inputs = files->service->inputs;

        if (item->is_kept && text_equal(kept_inputs_find(inputs, item->path), id_of(item)))
            kept_inputs_drop(inputs);
        /* This copy is the step's own, so that no other call's loss takes it away. */
        item->is_kept = item->may_be_kept = false;
        if (item->path && id_of(item)) {
            json_set_string(add_item(files, NULL, FILE_FOR_ONE_STEP)->reference, "fileId",
                            id_of(item));
            json_object_object_del(item->reference, "fileId");
        }
    }
}

bool file_set_has_lost(const struct go_judge_file_set *files)
{
    return files->lost;
}

const char *file_set_file_name(const struct go_judge_file_set *files)
{
    return files->file_name;
}

struct go_judge_file_set *file_set_new(const struct go_judge *service, int64_t duration_ms,
                                       outcome_fn *done, struct judge_call *owner)
{
    struct go_judge_file_set *files = xcalloc(1, sizeof *files);

    *files =
        (struct go_judge_file_set){.service = service,
                                   .file_name = cleanup_reserve_name(service->cleanup, duration_ms),
                                   .done = done,
                                   .owner = owner};
    return files;
}

void file_set_free(struct go_judge_file_set *files)
{
    call_cancel(&files->transfer);
    drop_partial(files);
    if (files->has_left_files || files->items)
        cleanup_sweep_soon(files->service->cleanup);
    cleanup_release_name(files->file_name);
    free(files->kept_name);
    while (files->items)
        remove_item(files, files->items);
    free(files);
}
