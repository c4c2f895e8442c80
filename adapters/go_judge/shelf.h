/* An execution's files on the judge. Each is the copy of a file here, so one that the judge has
 * lost can be sent again. A shelf makes one upload or download at a time, and reports each to the
 * same `done`. */
#pragma once

#include "adapters/go_judge/go_judge.h"
#include "adapters/shared/judge_call.h"

enum shelf_life {
    SHELF_ONE_STEP,
    SHELF_WHOLE_CALL
};

/* A file that a command has left on the judge, and where it belongs here. */
struct shelf_product {
    const char *id;
    const char *path;
    int64_t max_bytes;
    enum shelf_life life;
};

/* `owner` is the context of `done`, and heeds what the judge refuses. */
NEVER_NULL struct shelf *shelf_new(const struct go_judge *service, int64_t duration_ms,
                                   outcome_fn *done, struct judge_call *owner);

/* Cancels the transfer. Unless the shelf was emptied, the janitor is told. */
void shelf_free(struct shelf *shelf);

/* What every file of this execution must be called on the judge. */
NEVER_NULL const char *shelf_file_name(const struct shelf *shelf);

/* A file for a command. Its id is filled in when it is uploaded. */
NEVER_NULL json_object *shelf_refer(struct shelf *shelf, const char *path, enum shelf_life life);

/* False if the judge has every file. */
bool shelf_upload_one(struct shelf *shelf);

/* Deletions go side by side, also with an upload. Unless one is under way then, the end of the last
 * is reported to `done`. */
void shelf_delete_retired(struct shelf *shelf);
bool shelf_is_deleting(const struct shelf *shelf);

/* The file appears with one rename. If the judge has lost it, the transfer is done all the same,
 * and shelf_has_lost() says so. */
void shelf_download(struct shelf *shelf, const struct shelf_product *product);

/* Marks for deletion the files that live no longer than this. */
void shelf_retire(struct shelf *shelf, enum shelf_life life);

/* Whether the last download found nothing. */
bool shelf_has_lost(const struct shelf *shelf);

/* Whether the judge's message names one of the ids. */
bool shelf_is_named_in(const struct shelf *shelf, const char *message);

/* Has every file uploaded again. */
void shelf_distrust(struct shelf *shelf);
