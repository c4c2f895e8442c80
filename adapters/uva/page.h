/* The site's answers, read. Nothing here does I/O. */
#pragma once

#include "protocol/base/buffer.h"
#include "protocol/base/error.h"

/* Whether a page offers to sign in. If so, the form's hidden inputs, which change each time, are
 * added to `fields`, unless that is NULL. */
bool uva_read_login_form(const char *page, struct buffer *fields);

enum uva_receipt {
    UVA_RECEIVED,
    UVA_REJECTED, /* for what was sent, and nothing is stored */
    UVA_UNCLEAR,
    UVA_SILENT, /* the address has no message, but a later one may */
};

/* Reads the address that a submission is redirected to. It sets `sid`, or `why` for a message
 * that gives none. */
enum uva_receipt uva_read_receipt(const char *location, int64_t *sid, struct error *why);
