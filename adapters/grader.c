#include <stdio.h>
#include <string.h>

#include "adapters/adapter.h"
#include "protocol/base/sha256.h"

struct catalog_entry *catalog_add(struct catalog *catalog)
{
    /* Doubles whenever the count reaches a power of two. */
    if ((catalog->count & (catalog->count - 1)) == 0)
        catalog->entries =
            xreallocarray(catalog->entries, 2 * catalog->count + 1, sizeof *catalog->entries);
    catalog->entries[catalog->count] = (struct catalog_entry){0};
    return &catalog->entries[catalog->count++];
}

void catalog_clear(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++) {
        free(catalog->entries[i].id);
        free(catalog->entries[i].name);
        json_object_put(catalog->entries[i].props);
    }
    free(catalog->entries);
    string_list_clear(&catalog->languages);
    *catalog = (struct catalog){0};
}

const char *ticket_language(const struct ticket *ticket)
{
    const struct backend_language *listed = ticket->language;
    const struct language *official = language_find(ticket->submission->language);

    if (listed)
        return listed->judge_id ? listed->judge_id : listed->id;
    return official ? official->id : ticket->submission->language;
}

/* Judges keep markers for good, so a later release must derive the same ones. */
struct marker ticket_marker(const struct ticket *ticket)
{
    const char *job_id = ticket->submission->job_id;
    struct sha256 digest = sha256_of(job_id, strlen(job_id));
    const char *hex = digest.hex;
    struct marker marker;

    snprintf(marker.text, sizeof marker.text, "%.8s-%.4s-8%.3s-8%.3s-%.12s", hex, hex + 8, hex + 12,
             hex + 15, hex + 18);
    return marker;
}

struct marker probe_id_new(void)
{
    struct marker id;

    snprintf(id.text, sizeof id.text, "probe-%08x%08x", randombytes_random(), randombytes_random());
    return id;
}
