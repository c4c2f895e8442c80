#include "gateway/cli/export/push.h"

#include <string.h>
#include <strings.h>

#include "protocol/base/retry.h"
#include "protocol/base/text.h"

#define PAGE_SIZE 200 /* the Server's largest */
#define MAX_PAGES 500
#define MAX_RETRIES 8
#define ANOTHER_PREFIX "choose other slugs with --prefix"

struct push {
    struct manager *manager;
    const struct draft *draft;
    json_object *problem; /* as the Server lists it; NULL while it has none */
    char *versions_path;
    enum push_result result;
    bool has_published; /* or may have, if the answer was lost */
};

static bool refuse(struct push *push, const char *why, struct error *error)
{
    push->manager->failure = REQUEST_REFUSED;
    return error_set(error, "the slug %s %s; " ANOTHER_PREFIX, push->draft->slug, why);
}

static size_t length_of(json_object *array)
{
    return array ? json_object_array_length(array) : 0;
}

/* The Server has no look-up by slug, only a search for part of one. */
static bool find_problem(struct push *push, struct error *error)
{
    const char *slug = push->draft->slug;
    size_t count = PAGE_SIZE;

    for (int page = 1; page <= MAX_PAGES && count == PAGE_SIZE && !push->problem; page++) {
        char *path = xasprintf("/problems?search=%s&includeArchived=true&page=%d&pageSize=%d", slug,
                               page, PAGE_SIZE);
        json_object *answer = manager_ask(
            push->manager, (struct server_request){.path = path, .promised = "items"}, error);
        json_object *items = json_member(answer, "items", json_type_array);

        free(path);
        if (!answer)
            return false;
        count = length_of(items);
        for (size_t i = 0; i < count && !push->problem; i++) {
            json_object *item = json_object_array_get_idx(items, i);
            const char *listed = json_member_string(item, "slug");

            if (listed && strcasecmp(listed, slug) == 0)
                push->problem = json_object_get(item);
        }
    }
    return true;
}

static bool create_problem(struct push *push, struct error *error)
{
    struct server_request request = {
        .path = "/problems", .body = draft_describe(push->draft), .promised = "id"};

    push->problem = json_object_get(manager_ask(push->manager, request, error));
    if (text_equal(json_member_string(push->manager->reply.body, "code"), "problem.slug.taken"))
        return refuse(push, "belongs to a problem that this account cannot see", error);
    return push->problem;
}

/* Neither the type nor `external` can ever be changed. */
static bool check_problem(struct push *push, struct error *error)
{
    const char *id = json_member_string(push->problem, "id");
    bool external = false;

    json_member_bool(push->problem, "external", &external);
    if (!text_equal(json_member_string(push->problem, "type"), push->draft->type))
        return refuse(push, "belongs to a problem of another type", error);
    if (external != push->draft->external)
        return refuse(push, "belongs to a problem whose `external` is not runner.external", error);
    if (!server_id_is_plain(id))
        return refuse(push, "belongs to a problem with an unusable id", error);
    free(push->versions_path);
    push->versions_path = xasprintf("/problems/%s/versions", id);
    return true;
}

/* Sets the member of `reference` to the stored file's id. */
static bool store(struct push *push, enum draft_part part, json_object *reference,
                  const char *member, struct error *error)
{
    const struct draft_file *file = &push->draft->files[part];
    const struct http_part parts[] = {
        {.name = "file",
         .file_name = file->name,
         .content_type = file->media_type,
         .path = file->path},
        {.name = "sha256", .bytes = file->sha256.hex, .length = SHA256_HEX_LENGTH},
    };
    struct server_request request = {
        .path = "/files", .parts = parts, .part_count = COUNT_OF(parts), .promised = "id"};
    json_object *stored = manager_ask(push->manager, request, error);

    json_set_string(reference, member, json_member_string(stored, "id"));
    return stored;
}

/* Adds {fileId} to a new list in `version`, and returns it. NULL on failure. */
static json_object *upload(struct push *push, enum draft_part part, json_object *version,
                           const char *list_name, struct error *error)
{
    json_object *list = json_new_array();
    json_object *reference = json_new_object();

    json_append(list, reference);
    json_set(version, list_name, list);
    return store(push, part, reference, "fileId", error) ? reference : NULL;
}

static bool upload_package(struct push *push, json_object *version, struct error *error)
{
    if (!push->draft->files[DRAFT_PACKAGE].name)
        return true;
    json_object *package = json_new_object();

    json_set(version, "package", package);
    return store(push, DRAFT_PACKAGE, package, "fileId", error) &&
           (!push->draft->files[DRAFT_EXAMPLES].name ||
            store(push, DRAFT_EXAMPLES, package, "samplesFileId", error));
}

static bool upload_attachment(struct push *push, json_object *version, struct error *error)
{
    const struct draft_file *attachment = &push->draft->files[DRAFT_ATTACHMENT];
    json_object *removed = json_new_array();

    /* A version inherits the files of the one before, and then refuses one of the same name. */
    for (const char *const *name = draft_attachment_names; *name; name++)
        json_append(removed, json_new_string(*name));
    json_set(version, "removedFiles", removed);
    if (!attachment->name)
        return true;
    json_object *reference = upload(push, DRAFT_ATTACHMENT, version, "files", error);

    if (reference) {
        json_set_string(reference, "name", attachment->name);
        json_set_string(reference, "scope", "participant");
    }
    return reference;
}

static bool publish(struct push *push, enum push_result result, struct error *error)
{
    struct server_request request = {
        .path = push->versions_path, .body = json_new_object(), .promised = "id"};

    json_set_string(request.body, "note", DRAFT_NOTE);
    json_set(request.body, "props", json_object_get(push->draft->props));
    if (!upload(push, DRAFT_CONTENT, request.body, "statements", error) ||
        !upload_attachment(push, request.body, error) ||
        !upload_package(push, request.body, error)) {
        json_object_put(request.body);
        return false;
    }
    push->result = result;
    push->has_published = true;
    return manager_ask(push->manager, request, error);
}

static bool has_file(json_object *version, const struct draft_file *file)
{
    json_object *files = json_member(version, "files", json_type_array);

    for (size_t i = 0; i < length_of(files); i++)
        if (text_equal(json_member_string(json_object_array_get_idx(files, i), "sha256"),
                       file->sha256.hex))
            return true;
    return false;
}

static bool has_files(json_object *version, const struct draft *draft)
{
    for (size_t i = 0; i < DRAFT_FILE_COUNT; i++)
        if (draft->files[i].name && !has_file(version, &draft->files[i]))
            return false;
    return true;
}

/* The Client's own UVa import puts more into `props` than names the problem. */
static bool includes(json_object *whole, json_object *part)
{
    if (!json_object_is_type(part, json_type_object))
        return json_object_equal(whole, part);
    json_object_object_foreach (part, name, value) {
        json_object *counterpart = NULL;

        if (!json_object_object_get_ex(whole, name, &counterpart) || !includes(counterpart, value))
            return false;
    }
    return true;
}

static bool bring_up_to_date(struct push *push, struct error *error)
{
    const struct draft *draft = push->draft;
    struct server_request request = {.path = push->versions_path, .promises_list = true};
    json_object *versions = manager_ask(push->manager, request, error);

    if (!versions)
        return false;
    if (!length_of(versions))
        return publish(push, PUSH_CREATED, error);
    json_object *newest = json_object_array_get_idx(versions, 0);

    if (!includes(json_member(newest, "props", json_type_object), draft->props))
        return refuse(push, "belongs to another problem", error);
    if (has_files(newest, draft)) {
        push->result = push->has_published ? push->result : PUSH_UNCHANGED;
        return true;
    }
    bool is_hidden = draft->format == STATEMENT_NONE && !draft->files[DRAFT_PACKAGE].name;

    if (is_hidden || json_has(push->problem, "archivedAt") ||
        !text_equal(json_member_string(newest, "note"), DRAFT_NOTE)) {
        push->result = PUSH_KEPT;
        return true;
    }
    return publish(push, PUSH_UPDATED, error);
}

static bool try_once(struct push *push, struct error *error)
{
    return find_problem(push, error) && (push->problem || create_problem(push, error)) &&
           check_problem(push, error) && bring_up_to_date(push, error);
}

enum push_result push_draft(struct manager *manager, const struct draft *draft, int64_t patience_ms,
                            struct error *error)
{
    struct push push = {.manager = manager, .draft = draft};
    int64_t give_up_at = clock_steady_ms() + patience_ms;
    struct backoff backoff = BACKOFF_QUICK;

    for (int retries = 0; !try_once(&push, error); retries++) {
        int64_t pause_ms = backoff_next(&backoff, manager->reply.retry_after_ms);

        if (manager->failure != REQUEST_TRANSIENT || retries == MAX_RETRIES ||
            clock_steady_ms() + pause_ms > give_up_at ||
            !waiter_pause(manager->waiter, pause_ms, error)) {
            push.result = manager->failure == REQUEST_REFUSED ? PUSH_FAILED : PUSH_STOPPED;
            break;
        }
    }
    json_object_put(push.problem);
    free(push.versions_path);
    return push.result;
}
