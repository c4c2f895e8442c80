#include "gateway/pool/good_sources.h"

#include <utlist.h>

#define MAX_GOOD_SOURCES 256

struct kept_source {
    struct sha256 key;
    struct good_source source;
    struct kept_source *prev, *next; /* the one used last comes first */
};

struct good_sources {
    struct kept_source *list;
    size_t count;
};

struct good_source good_source_copy(const struct good_source *source)
{
    struct good_source copy = {.file_name = xstrdup(source->file_name),
                               .props = json_object_get(source->props)};

    buffer_add(&copy.text, buffer_text(&source->text), source->text.length);
    return copy;
}

void good_source_clear(struct good_source *source)
{
    buffer_clear(&source->text);
    free(source->file_name);
    json_object_put(source->props);
    *source = (struct good_source){0};
}

static struct kept_source *find_kept(const struct good_sources *sources, const struct sha256 *key)
{
    struct kept_source *kept;

    DL_FOREACH (sources->list, kept)
        if (sha256_equal(&kept->key, key))
            break;
    return kept;
}

static void drop_kept(struct good_sources *sources, struct kept_source *kept)
{
    DL_DELETE(sources->list, kept);
    sources->count--;
    good_source_clear(&kept->source);
    free(kept);
}

void good_sources_put(struct good_sources *sources, const struct sha256 *key,
                      struct good_source *source)
{
    struct kept_source *former = find_kept(sources, key);
    struct kept_source *kept = xcalloc(1, sizeof *kept);

    if (former || sources->count == MAX_GOOD_SOURCES)
        drop_kept(sources, former ? former : sources->list->prev);
    *kept = (struct kept_source){.key = *key, .source = *source};
    *source = (struct good_source){0};
    DL_PREPEND(sources->list, kept);
    sources->count++;
}

const struct good_source *good_sources_find(struct good_sources *sources, const struct sha256 *key)
{
    struct kept_source *kept = find_kept(sources, key);

    if (!kept)
        return NULL;
    DL_DELETE(sources->list, kept);
    DL_PREPEND(sources->list, kept);
    return &kept->source;
}

struct good_sources *good_sources_new(void)
{
    return xcalloc(1, sizeof(struct good_sources));
}

void good_sources_free(struct good_sources *sources)
{
    struct kept_source *kept, *next;

    DL_FOREACH_SAFE (sources->list, kept, next) {
        good_source_clear(&kept->source);
        free(kept);
    }
    free(sources);
}
