/* Erases what Redis keeps about submissions. Each function is false if Redis was lost or refused,
 * and is safe to repeat. */
#pragma once

#include "gateway/redis/client.h"

/* Zeroed before the first submission. */
struct forgetting {
    struct string_list ids;    /* of the submissions and their jobs, to look for in the streams */
    struct string_list erased; /* those of which something was found */
    struct string_list held;   /* the submissions that are being judged, and were left alone */
};

/* Its histories, and whatever its jobs have left behind. */
bool forget_submission(struct redis_client *client, struct forgetting *forgetting,
                       const char *submission, struct error *error);

/* Then their events, failures, differences, and the commands that named them. */
bool forget_entries(struct redis_client *client, struct forgetting *forgetting,
                    struct error *error);

/* Has Redis write its append-only file anew, from what it holds now, and waits for that. */
bool forget_on_disk(struct redis_client *client, struct error *error);

void forgetting_clear(struct forgetting *forgetting);
