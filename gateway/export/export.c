#include "gateway/export/export.h"

#include <ctype.h>
#include <unistd.h>

#include "gateway/export/push.h"

static const char *const format_names[] = {
    [STATEMENT_NONE] = "none",
    [STATEMENT_PDF] = "pdf",
    [STATEMENT_HTML] = "html",
};

static const char *const result_names[] = {
    [PUSH_CREATED] = "created", [PUSH_UPDATED] = "updated", [PUSH_UNCHANGED] = "unchanged",
    [PUSH_KEPT] = "kept",       [PUSH_FAILED] = "failed",   [PUSH_STOPPED] = "failed",
};

/* The Server tells no slugs apart by letter case, and a judge may have both `a` and `A`. */
static bool claim_slug(struct export *export, const struct draft *draft, const char *id,
                       struct error *error)
{
    char key[sizeof draft->slug];

    for (size_t i = 0; i < sizeof key; i++)
        key[i] = (char)tolower((unsigned char)draft->slug[i]);
    const char *rival = json_member_string(export->slugs, key);

    if (rival)
        return error_set(
            error, "\"%s\" has the same slug; export this one with --only and --prefix", rival);
    json_set_string(export->slugs, key, id);
    return true;
}

/* A probe tells one bad statement from a judge that has gone. */
static enum push_result blame(struct export *export, struct error *error)
{
    struct error outage;

    if (origin_reach(export->origin, &outage))
        return PUSH_FAILED;
    *error = outage;
    return PUSH_STOPPED;
}

static enum push_result deliver(struct export *export, const struct draft *draft,
                                struct error *error)
{
    if (export->bundle)
        return bundle_add(export->bundle, draft, error) ? PUSH_CREATED : PUSH_STOPPED;
    enum push_result result =
        push_draft(export->manager, draft, export->origin->patience_ms, error);

    unlink(draft->content.path);
    if (draft->attachment.name)
        unlink(draft->attachment.path);
    return result;
}

static enum push_result carry(struct export *export, const struct catalog_entry *entry,
                              struct draft *draft, struct error *error)
{
    char *path = xasprintf("%s/statement", export->folder);
    struct statement statement = {.problem = entry->id, .path = path};
    enum push_result result;

    if (!claim_slug(export, draft, entry->id, error))
        result = PUSH_FAILED;
    else if (!origin_fetch(export->origin, &statement, error))
        result = blame(export, error);
    else if (!draft_add_statement(draft, entry, &statement, export->folder, error))
        result = PUSH_STOPPED;
    else
        result = deliver(export, draft, error);
    unlink(path);
    free(path);
    return result;
}

bool export_problem(struct export *export, const struct catalog_entry *entry, struct error *error)
{
    json_object *row = json_new_object();
    struct draft draft;

    draft_init(&draft, &export->drafts, entry);
    enum push_result result = carry(export, entry, &draft, error);
    bool failed = result == PUSH_FAILED || result == PUSH_STOPPED;

    json_set_string(row, "id", entry->id);
    json_set_string(row, "slug", draft.slug);
    json_set_string(row, "name", draft.name);
    json_set_string(row, "statement", failed ? NULL : format_names[draft.format]);
    json_set_string(row, "result", export->bundle && !failed ? "bundled" : result_names[result]);
    json_set_string(row, "error", failed ? error->text : NULL);
    json_append(export->rows, row);
    draft_clear(&draft);
    return result != PUSH_STOPPED;
}
