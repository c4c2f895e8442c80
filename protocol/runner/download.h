/* One try at fetching a file. It streams to disk and is hashed on the way. */
#pragma once

#include "protocol/runner/claim.h"
#include "protocol/runner/session.h"

/* `path` exists afterwards only if the reply is OK. REPLY_MISSING means that the Server will not
 * show the file, which a renewal may cure. */
struct call *download_file(struct session *session, const struct stored_file *file,
                           const char *path, reply_fn *done, void *context);
