#include "adapters/go_judge/shelf.h"

#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "adapters/go_judge/api.h"
#include "adapters/go_judge/janitor.h"
#include "adapters/shared/stream.h"
#include "protocol/base/http.h"
#include "protocol/base/text.h"

#define STORE_BLOCK_BYTES (4 * KIB)

/* Tests a store for room. It is several blocks, since a run's other collectors free some. */
static const char filler[64 * KIB] = {0};

struct item {
    struct shelf *shelf;
    char *path;             /* NULL for one that only waits to be deleted */
    json_object *reference; /* shared with the requests that name it */
    enum shelf_life life;
    struct call *deletion;
    struct item *prev, *next;
};

struct shelf {
    const struct go_judge *service;
    const char *file_name;
    struct item *items;
    bool littered;
    bool lost;

    struct call *transfer;
    struct item *moving;
    char *partial_path; /* of a download */
    FILE *partial;
    outcome_fn *done;
    struct judge_call *owner;
};

static const char *id_of(const struct item *item)
{
    return json_member_string(item->reference, "fileId");
}

static struct item *add_item(struct shelf *shelf, const char *path, enum shelf_life life)
{
    struct item *item = xcalloc(1, sizeof *item);

    *item = (struct item){
        .shelf = shelf, .path = xstrdup(path), .reference = json_new_object(), .life = life};
    DL_APPEND(shelf->items, item);
    return item;
}

static void remove_item(struct shelf *shelf, struct item *item)
{
    DL_DELETE(shelf->items, item);
    call_cancel(&item->deletion);
    json_object_put(item->reference);
    free(item->path);
    free(item);
}

static struct call *send_about(const struct item *item, struct http_request request,
                               http_done_fn *done, void *context)
{
    const struct go_judge *service = item->shelf->service;

    return go_judge_send_file(&service->endpoint, id_of(item), request, done, context);
}

static void on_uploaded(void *context, const struct http_answer *answer)
{
    struct shelf *shelf = context;
    json_object *id = go_judge_parse(answer, json_type_string);
    struct error error;

    shelf->transfer = NULL;
    if (go_judge_is_file_id(json_object_get_string(id))) {
        json_set(shelf->moving->reference, "fileId", id);
        shelf->done(shelf->owner, OUTCOME_DONE, NULL);
        return;
    }
    json_object_put(id);
    enum outcome outcome = go_judge_refusal(shelf->service, answer, &error);
    error_prefix(&error, "go-judge did not store a file%s",
                 http_answered(answer, 500) ? ", so its file store may be full" : "");
    shelf->done(shelf->owner, outcome, error.text);
}

/* An item without a path is sent as the filler. */
static void upload(struct shelf *shelf, struct item *item)
{
    struct http_part part = {.name = "file",
                             .file_name = shelf->file_name,
                             .content_type = "application/octet-stream",
                             .bytes = filler,
                             .length = sizeof filler,
                             .path = item->path};

    shelf->moving = item;
    shelf->transfer =
        send_about(item, (struct http_request){.method = "POST", .parts = &part, .part_count = 1},
                   on_uploaded, shelf);
}

bool shelf_upload_one(struct shelf *shelf)
{
    struct item *item = shelf->items;

    while (item && id_of(item))
        item = item->next;
    if (item)
        upload(shelf, item);
    return item != NULL;
}

bool shelf_is_deleting(const struct shelf *shelf)
{
    const struct item *item = shelf->items;

    while (item && !item->deletion)
        item = item->next;
    return item != NULL;
}

/* A file that stays is no reason to fail a job. */
static void on_deleted(void *context, const struct http_answer *answer)
{
    struct item *item = context;
    struct shelf *shelf = item->shelf;

    item->deletion = NULL;
    if (!http_answered(answer, 200) && !http_answered(answer, 404))
        shelf->littered = true;
    remove_item(shelf, item);
    if (!shelf->transfer && !shelf_is_deleting(shelf))
        shelf->done(shelf->owner, OUTCOME_DONE, NULL);
}

void shelf_delete_retired(struct shelf *shelf)
{
    struct item *item;

    DL_FOREACH (shelf->items, item)
        if (!item->path && !item->deletion)
            item->deletion =
                send_about(item, (struct http_request){.method = "DELETE"}, on_deleted, item);
}

static void drop_partial(struct shelf *shelf)
{
    if (shelf->partial)
        fclose(shelf->partial);
    if (shelf->partial_path)
        unlink(shelf->partial_path);
    shelf->partial = NULL;
    text_replace(&shelf->partial_path, NULL);
}

static bool keep_partial(struct shelf *shelf, struct error *error)
{
    FILE *file = shelf->partial;

    shelf->partial = NULL;
    return stream_close(file, true, error) &&
           (rename(shelf->partial_path, shelf->moving->path) == 0 ||
            error_errno(error, "cannot create %s", shelf->moving->path));
}

static void on_downloaded(void *context, const struct http_answer *answer)
{
    struct shelf *shelf = context;
    enum outcome outcome = OUTCOME_DONE;
    struct error error;

    shelf->transfer = NULL;
    shelf->lost = http_answered(answer, 404);
    if (shelf->lost)
        remove_item(shelf, shelf->moving);
    else if (!http_answered(answer, 200))
        outcome = go_judge_refusal(shelf->service, answer, &error);
    else if (!keep_partial(shelf, &error))
        outcome = OUTCOME_FAILED;
    drop_partial(shelf);

    /* A full store cuts a run's output at the end of a block, and the judge does not say so. */
    if (outcome == OUTCOME_DONE && !shelf->lost &&
        file_size(shelf->moving->path) % STORE_BLOCK_BYTES == 0)
        upload(shelf, add_item(shelf, NULL, SHELF_ONE_STEP));
    else
        shelf->done(shelf->owner, outcome, outcome == OUTCOME_DONE ? NULL : error.text);
}

void shelf_download(struct shelf *shelf, const struct shelf_product *product)
{
    struct error error;

    shelf->moving = add_item(shelf, product->path, product->life);
    json_set_string(shelf->moving->reference, "fileId", product->id);
    shelf->partial_path = xasprintf("%s.%s", product->path, shelf->file_name);
    shelf->partial = stream_open(shelf->partial_path, "wbe", &error);
    if (!shelf->partial) {
        shelf->done(shelf->owner, OUTCOME_FAILED, error.text);
        return;
    }
    shelf->transfer = send_about(shelf->moving,
                                 (struct http_request){.method = "GET",
                                                       .sink = stream_to_file,
                                                       .sink_context = shelf->partial,
                                                       .max_answer_bytes = product->max_bytes},
                                 on_downloaded, shelf);
}

json_object *shelf_refer(struct shelf *shelf, const char *path, enum shelf_life life)
{
    struct item *item = shelf->items;

    while (item && !text_equal(item->path, path))
        item = item->next;
    return json_object_get((item ? item : add_item(shelf, path, life))->reference);
}

void shelf_retire(struct shelf *shelf, enum shelf_life life)
{
    struct item *item, *next;

    DL_FOREACH_SAFE (shelf->items, item, next) {
        if (item->life <= life && id_of(item))
            text_replace(&item->path, NULL);
        else if (item->life <= life)
            remove_item(shelf, item);
    }
}

bool shelf_is_named_in(const struct shelf *shelf, const char *message)
{
    for (const struct item *item = shelf->items; item; item = item->next)
        if (id_of(item) && strstr(message, id_of(item)))
            return true;
    return false;
}

void shelf_distrust(struct shelf *shelf)
{
    for (struct item *item = shelf->items; item; item = item->next) {
        if (item->path && id_of(item)) {
            json_set_string(add_item(shelf, NULL, SHELF_ONE_STEP)->reference, "fileId",
                            id_of(item));
            json_object_object_del(item->reference, "fileId");
        }
    }
}

bool shelf_has_lost(const struct shelf *shelf)
{
    return shelf->lost;
}

const char *shelf_file_name(const struct shelf *shelf)
{
    return shelf->file_name;
}

struct shelf *shelf_new(const struct go_judge *service, int64_t duration_ms, outcome_fn *done,
                        struct judge_call *owner)
{
    struct shelf *shelf = xcalloc(1, sizeof *shelf);

    *shelf = (struct shelf){.service = service,
                            .file_name = janitor_lend_name(service->janitor, duration_ms),
                            .done = done,
                            .owner = owner};
    return shelf;
}

void shelf_free(struct shelf *shelf)
{
    call_cancel(&shelf->transfer);
    drop_partial(shelf);
    if (shelf->littered || shelf->items)
        janitor_sweep_soon(shelf->service->janitor);
    janitor_return_name(shelf->service->janitor, shelf->file_name);
    while (shelf->items)
        remove_item(shelf, shelf->items);
    free(shelf);
}
