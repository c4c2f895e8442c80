/* The notes of `rejudge`, one for each submission that it has asked the Server about. They outlast
 * a command that is cut off, for a week. Each function fails if Redis was lost. */
#pragma once

#include "gateway/redis/client.h"

/* An object with each note under its submission's id. */
json_object *rejudges_read(struct redis_client *client, struct error *error);

/* Files the first note on a submission whose latest result ended at `ended_at`. `*is_ours` is false
 * if it has a note or a newer result by now, or is being judged. */
bool rejudges_take(struct redis_client *client, const char *submission, int64_t ended_at,
                   json_object *note, bool *is_ours, struct error *error);

bool rejudges_update(struct redis_client *client, const char *submission, json_object *note,
                     struct error *error);

bool rejudges_remove(struct redis_client *client, const struct string_list *submissions,
                     struct error *error);
