#include "protocol/runner/claim.h"

#include <string.h>

#include "protocol/base/text.h"
#include "protocol/runner/calls.h"

#define PARSED_PROPS_BYTES 1024

bool stored_file_read(struct stored_file *file, const char *id, const char *sha256)
{
    if (!server_id_is_plain(id) || !sha256 || !sha256_parse(sha256, &file->sha256))
        return false;
    file->id = id;
    return true;
}

/* The file named "source", else the first. */
static json_object *find_source(json_object *document)
{
    json_object *files = json_member(document, "files", json_type_array);

    if (!files)
        return NULL;
    for (size_t i = 0; i < json_object_array_length(files); i++) {
        json_object *file = json_object_array_get_idx(files, i);

        if (text_equal(json_member_string(file, "name"), "source"))
            return file;
    }
    return json_object_array_get_idx(files, 0);
}

static const char *string_or(json_object *object, const char *name, const char *fallback)
{
    const char *text = json_member_string(object, name);

    return text ? text : fallback;
}

static const char *read_work(struct claim *claim, json_object *document)
{
    json_object *source = find_source(document);
    const char *package_id = string_or(document, "packageFileId", "");

    claim->file_name = string_or(source, "fileName", "");
    if (!*claim->problem_type)
        return "the Server's job has no problem type";
    if (!source)
        return "the submission has no file";
    if (!stored_file_read(&claim->source, json_member_string(source, "fileId"),
                          json_member_string(source, "sha256")))
        return "the Server's job has no valid id and checksum for the submitted file";
    if (*package_id && !stored_file_read(&claim->package, package_id,
                                         json_member_string(document, "packageSha256")))
        return "the Server's job has no valid id and checksum for the package";
    return NULL;
}

static void own_strings(struct claim *claim)
{
    const char **texts[] = {&claim->job_id,       &claim->lease_token, &claim->submission_id,
                            &claim->problem_type, &claim->language,    &claim->file_name,
                            &claim->source.id,    &claim->package.id};
    size_t size = 0;

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    char *place = claim->strings = xcalloc(size, 1);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text = *texts[i];

        if (text) {
            *texts[i] = place;
            place = stpcpy(place, text) + 1;
        }
    }
}

static json_object *share_problem(struct json_cache *cache, json_object *document)
{
    static const char *const names[] = {"problemType", "problemVersionId", "packageFileId",
                                        "packageSha256"};
    json_object *problem = json_new_object();

    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_set(problem, names[i], json_object_get(json_object_object_get(document, names[i])));

    json_object *shared = json_cache_share(cache, problem);
    json_object_put(problem);
    return shared;
}

static bool has_own_submission_id(const struct claim *claim)
{
    return !text_equal(claim->submission_id, claim->job_id);
}

static char *write_rest(const struct claim *claim, json_object *document)
{
    static const char *const kept_apart[] = {"jobId", "leaseToken", "props", "problemVersionProps",
                                             "config"};
    json_object *rest = json_new_object();

    json_object_object_foreach (document, name, value)
        if (!json_has(claim->problem, name))
            json_set(rest, name, json_object_get(value));
    for (size_t i = 0; i < COUNT_OF(kept_apart); i++)
        json_object_object_del(rest, kept_apart[i]);
    if (has_own_submission_id(claim))
        json_object_object_del(rest, "submissionId");

    char *text = xstrdup(json_print(rest));
    json_object_put(rest);
    return text;
}

/* A participant can send 256 kB that parse to 70 MB. The gateway only passes them on, so large ones
 * are kept as an empty object that prints as their text. */
static json_object *keep_props(struct json_cache *cache, json_object *props)
{
    const char *text = props ? json_print(props) : "";

    return strlen(text) <= PARSED_PROPS_BYTES ? json_cache_share(cache, props)
                                              : json_new_verbatim(text);
}

bool claim_read(struct claim *claim, json_object *document, struct json_cache *cache)
{
    const char *job_id = json_member_string(document, "jobId");
    const char *lease_token = json_member_string(document, "leaseToken");
    const char *submission_id = json_member_string(document, "submissionId");
    json_object *props = json_object_object_get(document, "props");

    if (!lease_is_usable((struct lease){job_id, lease_token}))
        return false;
    *claim = (struct claim){
        .problem = share_problem(cache, document),
        .job_id = job_id,
        .lease_token = lease_token,
        .submission_id = server_id_is_plain(submission_id) ? submission_id : job_id,
        .problem_type = string_or(document, "problemType", ""),
        .language = json_member_string(props, "language"),
        .props = keep_props(cache, props),
        .problem_version_props =
            json_cache_share(cache, json_object_object_get(document, "problemVersionProps")),
        .config = json_cache_share(cache, json_object_object_get(document, "config")),
    };
    claim->rest = write_rest(claim, document);
    claim->defect = read_work(claim, document);
    own_strings(claim);
    return true;
}

char *claim_write(const struct claim *claim)
{
    json_object *apart = json_new_object();
    bool has_rest = !text_equal(claim->rest, "{}");

    json_object_object_foreach (claim->problem, name, value)
        json_set(apart, name, json_object_get(value));
    json_set_string(apart, "jobId", claim->job_id);
    json_set_string(apart, "leaseToken", claim->lease_token);
    if (has_own_submission_id(claim))
        json_set_string(apart, "submissionId", claim->submission_id);
    json_set(apart, "props", json_object_get(claim->props));
    json_set(apart, "problemVersionProps", json_object_get(claim->problem_version_props));
    json_set(apart, "config", json_object_get(claim->config));

    /* The members of both objects, between one pair of braces. */
    char *text = xasprintf("%.*s%s%s", (int)strlen(claim->rest) - 1, claim->rest,
                           has_rest ? "," : "", json_print(apart) + 1);
    json_object_put(apart);
    return text;
}

void claim_replace_token(struct claim *claim, const char *lease_token)
{
    text_replace(&claim->new_token, lease_token);
    claim->lease_token = claim->new_token;
}

void claim_clear(struct claim *claim)
{
    free(claim->rest);
    free(claim->strings);
    free(claim->new_token);
    json_object_put(claim->props);
    json_object_put(claim->problem);
    json_object_put(claim->problem_version_props);
    json_object_put(claim->config);
    *claim = (struct claim){0};
}
