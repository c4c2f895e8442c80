/* Files from the Server and to it. Each call is one try. */
#pragma once

#include "protocol/runner/calls.h"
#include "protocol/runner/claim.h"
#include "protocol/runner/session.h"

/* Streams a file to disk, and hashes it on the way. `path` exists afterwards only if the reply is
 * OK. REPLY_MISSING means that the Server will not show the file, which a renewal may cure. */
struct call *download_file(struct session *session, const struct stored_file *file,
                           const char *path, reply_fn *done, void *context);

struct attachment {
    const char *name; /* its role, such as log or details */
    const char *file_name;
    const char *content_type;
    const char *text; /* not empty */
};

/* Uploads it, and attaches it to a job. With a NULL `lease` it goes on the Runner. Both arguments
 * are borrowed, and a name that the job has already counts as success. After any other failure the
 * next try must upload again, since an attach whose answer was lost has used the upload up. */
struct call *attachment_send(struct session *session, const struct lease *lease,
                             const struct attachment *attachment, reply_fn *done, void *context);
