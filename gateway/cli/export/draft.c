#include "gateway/cli/export/draft.h"

#include <stdio.h>
#include <string.h>
#include <unistr.h>

#include "gateway/cli/export/problem_source.h"
#include "protocol/base/file.h"

#define NAME_MAX_LENGTH 200 /* the Server's, in UTF-16 units */
#define SLUG_HASH_LENGTH 8
#define PDF_NAME "statement.pdf"
#define HTML_NAME "statement.html"

const char *const draft_attachment_names[] = {PDF_NAME, HTML_NAME, NULL};

/* Users' installations hold these slugs, so a later release must derive the same ones. */
static void make_slug(char *slug, const char *prefix, const char *id)
{
    char *whole = prefix ? xasprintf("%s-%s", prefix, id) : xstrdup(id);

    if (text_is_made_of(whole, SLUG_ALPHABET, SLUG_MAX_LENGTH)) {
        snprintf(slug, SLUG_MAX_LENGTH + 1, "%s", whole);
    } else {
        struct sha256 digest = sha256_of(whole, strlen(whole));

        for (char *at = whole; *at; at++)
            if (!strchr(SLUG_ALPHABET, *at))
                *at = '-';
        snprintf(slug, SLUG_MAX_LENGTH + 1, "%.*s-%.*s", SLUG_MAX_LENGTH - 1 - SLUG_HASH_LENGTH,
                 whole, SLUG_HASH_LENGTH, digest.hex);
    }
    free(whole);
}

static char *fit_name(const char *given)
{
    char *name = text_clean(given, strlen(given), SIZE_MAX);
    const uint8_t *start = (const uint8_t *)name, *end = start + strlen(name);
    size_t length = text_utf16_length(name);

    if (length <= NAME_MAX_LENGTH)
        return name;
    for (ucs4_t dropped; length >= NAME_MAX_LENGTH; length -= dropped > 0xFFFF ? 2 : 1)
        end = u8_prev(&dropped, end, start);
    char *shortened = xasprintf("%.*s…", (int)(end - start), name);

    free(name);
    return shortened;
}

void draft_init(struct draft *draft, const struct draft_setup *setup,
                const struct catalog_entry *entry)
{
    const char *name = entry->name && !text_is_blank(entry->name) ? entry->name : entry->id;

    *draft = (struct draft){
        .name = fit_name(name),
        .type = setup->type,
        .external = setup->external,
        .props = entry->props ? json_object_get(entry->props)
                              : problem_source_remote_props(setup->type, setup->judge, entry->id),
    };
    make_slug(draft->slug, setup->prefix, entry->id);
}

static bool keep_file(struct draft_file *file, const char *path, const char *folder,
                      struct error *error)
{
    if (!sha256_of_file(path, &file->sha256, error))
        return false;
    file->path = xasprintf("%s/%s", folder, file->sha256.hex);
    return rename(path, file->path) == 0 || error_errno(error, "cannot create %s", file->path);
}

static void write_limits(struct buffer *markdown, const struct catalog_entry *entry)
{
    if (entry->time_ms > 0)
        buffer_printf(markdown, "Time limit: %g s\n\n", (double)entry->time_ms / SECOND_MS);
    if (entry->memory_bytes > 0)
        buffer_printf(markdown, "Memory limit: %g MiB\n\n", (double)entry->memory_bytes / MIB);
}

/* A PDF is embedded in Markdown, since a Server before 0.1 calls every statement content.md. That
 * Server also serves it as a download, which leaves the frame blank in Chromium, hence the link.
 * The Client draws no HTML, and a judge's HTML must not run as a page of the Server. */
static bool write_statement(struct draft *draft, struct buffer *markdown, const char *path,
                            const char *folder, struct error *error)
{
    switch (draft->format) {
    case STATEMENT_NONE:
        buffer_add_text(markdown, "The statement of this problem has not been added yet.\n");
        return true;
    case STATEMENT_MARKDOWN:
        return file_read(path, STATEMENT_MAX_BYTES, markdown, error);
    case STATEMENT_PDF:
        draft->files[DRAFT_ATTACHMENT] =
            (struct draft_file){.name = PDF_NAME, .media_type = "application/pdf"};
        buffer_add_text(markdown, "[Download the statement](" PDF_NAME ")\n\n"
                                  "![The statement](" PDF_NAME ")\n");
        break;
    case STATEMENT_HTML:
        draft->files[DRAFT_ATTACHMENT] =
            (struct draft_file){.name = HTML_NAME, .media_type = "application/octet-stream"};
        buffer_add_text(markdown, "The statement is in the attachment `" HTML_NAME "`.\n");
        break;
    }
    return keep_file(&draft->files[DRAFT_ATTACHMENT], path, folder, error);
}

bool draft_add_statement(struct draft *draft, const struct catalog_entry *entry,
                         const struct statement *statement, const char *folder, struct error *error)
{
    const char *path = statement->path;
    struct buffer markdown = {0};

    /* The Server stores no empty file. */
    draft->format = file_size(path) > 0 ? statement->format : STATEMENT_NONE;
    draft->files[DRAFT_CONTENT] =
        (struct draft_file){.name = "content.md", .media_type = "text/markdown"};
    buffer_add_text(&markdown, "---\ntype: \"content@1\"\n---\n\n");
    write_limits(&markdown, entry);
    bool ok = write_statement(draft, &markdown, path, folder, error) &&
              file_write(path, markdown.data, markdown.length, error) &&
              keep_file(&draft->files[DRAFT_CONTENT], path, folder, error);

    buffer_clear(&markdown);
    return ok;
}

bool draft_add_archive(struct draft *draft, enum draft_part part, const char *path,
                       const char *folder, struct error *error)
{
    draft->files[part] =
        (struct draft_file){.name = part == DRAFT_PACKAGE ? "package.zip" : "examples.zip",
                            .media_type = "application/zip"};
    return keep_file(&draft->files[part], path, folder, error);
}

json_object *draft_describe(const struct draft *draft)
{
    json_object *problem = json_new_object();

    json_set_string(problem, "slug", draft->slug);
    json_set_string(problem, "name", draft->name);
    json_set_string(problem, "type", draft->type);
    json_set_bool(problem, "external", draft->external);
    return problem;
}

void draft_clear(struct draft *draft)
{
    free(draft->name);
    for (size_t i = 0; i < DRAFT_FILE_COUNT; i++)
        free(draft->files[i].path);
    json_object_put(draft->props);
}
