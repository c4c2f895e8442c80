/* One try at putting a file on a job, or on the Runner itself: upload, then attach. */
#pragma once

#include "protocol/runner/calls.h"

struct attachment {
    const char *name; /* its role, such as log or details */
    const char *file_name;
    const char *content_type;
    const char *text; /* not empty */
};

/* With a NULL `lease` it goes on the Runner. Both arguments are borrowed, and a name that the job
 * has already counts as success. After any other failure the next try must upload again, since an
 * attach whose answer was lost has used the upload up. */
struct call *attachment_send(struct session *session, const struct lease *lease,
                             const struct attachment *attachment, reply_fn *done, void *context);
