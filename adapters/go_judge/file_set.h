/* An execution's files on the judge. Each is the copy of a file here, so one that the judge has
 * lost can be sent again. A file set makes one upload or download at a time, and reports each to
 * the same `done`. */
#pragma once

#include "adapters/go_judge/go_judge.h"
#include "adapters/shared/judge_call.h"

enum file_lifetime {
    FILE_FOR_ONE_STEP,
    FILE_FOR_WHOLE_CALL
};

/* A file that a command has left on the judge, and where it belongs here. */
struct go_judge_product {
    const char *id;
    const char *path;
    int64_t max_bytes;
    enum file_lifetime lifetime;
};

/* `owner` is the context of `done`, and heeds what the judge refuses. */
NEVER_NULL struct go_judge_file_set *file_set_new(const struct go_judge *service,
                                                  int64_t duration_ms, outcome_fn *done,
                                                  struct judge_call *owner);

/* Cancels the transfer. Unless the file set was emptied, the cleanup is told. */
void file_set_free(struct go_judge_file_set *files);

/* What every file of this execution must be called on the judge. */
NEVER_NULL const char *file_set_file_name(const struct go_judge_file_set *files);

/* A file for a command. Its id is filled in when it is uploaded. */
NEVER_NULL json_object *file_set_refer(struct go_judge_file_set *files, const char *path,
                                       enum file_lifetime lifetime);

/* The same for a test's input, which the judge may have from an earlier job. */
NEVER_NULL json_object *file_set_refer_to_input(struct go_judge_file_set *files, const char *path);

/* False if the judge has every file. */
bool file_set_upload_one(struct go_judge_file_set *files);

/* Deletions go side by side, also with an upload. Unless one is under way then, the end of the last
 * is reported to `done`. */
void file_set_delete_released(struct go_judge_file_set *files);
bool file_set_is_deleting(const struct go_judge_file_set *files);

/* The file appears with one rename. If the judge has lost it, the transfer is done all the same,
 * and file_set_has_lost() says so. */
void file_set_download(struct go_judge_file_set *files, const struct go_judge_product *product);

/* Marks for deletion the files that live no longer than this. */
void file_set_release(struct go_judge_file_set *files, enum file_lifetime lifetime);

/* Whether the last download found nothing. */
bool file_set_has_lost(const struct go_judge_file_set *files);

/* Whether the judge's message names one of the ids. */
bool file_set_is_named_in(const struct go_judge_file_set *files, const char *message);

/* Has every file uploaded again. */
void file_set_upload_again(struct go_judge_file_set *files);
