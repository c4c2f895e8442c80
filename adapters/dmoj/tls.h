/* TLS on the bridge's port, for judges that are started with --secure. */
#pragma once

#include <openssl/ssl.h>

#include "protocol/base/error.h"

/* Both are NULL for plain TCP. */
struct tls_files {
    char *certificate;
    char *private_key;
};

/* For one connection that has come in. It reads the files each time, so a renewed certificate needs
 * no reload. `*tls` is NULL without them. */
bool tls_for_judge(const struct tls_files *files, SSL **tls, struct error *error);

/* For asking a gateway on this machine, which is told no secret and so is not verified. NULL
 * without the files. */
SSL *tls_for_query(const struct tls_files *files);
