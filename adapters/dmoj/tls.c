#include "adapters/dmoj/tls.h"

#include <openssl/err.h>

static SSL_CTX *new_context(const SSL_METHOD *method)
{
    SSL_CTX *context = allocated(SSL_CTX_new(method));

    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* A judge that ends just closes its socket, and a packet shows by itself whether it is whole.
     */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
    /* Without a password, OpenSSL would ask the terminal for one. */
    SSL_CTX_set_default_passwd_cb_userdata(context, (char *)"");
    return context;
}

static bool explain(struct error *error, const char *what, const char *path)
{
    const char *reason = ERR_reason_error_string(ERR_get_error());

    ERR_clear_error();
    return error_set(error, "%s is not %s (%s)", path, what, reason ? reason : "it cannot be read");
}

bool tls_for_judge(const struct tls_files *files, SSL **tls, struct error *error)
{
    *tls = NULL;
    if (!files->certificate)
        return true;
    SSL_CTX *context = new_context(TLS_server_method());

    if (SSL_CTX_use_certificate_chain_file(context, files->certificate) != 1)
        explain(error, "a certificate in PEM", files->certificate);
    else if (SSL_CTX_use_PrivateKey_file(context, files->private_key, SSL_FILETYPE_PEM) != 1 ||
             SSL_CTX_check_private_key(context) != 1)
        explain(error, "the certificate's key, in PEM and without a password", files->private_key);
    else
        *tls = allocated(SSL_new(context));
    SSL_CTX_free(context);
    return *tls != NULL;
}

SSL *tls_for_query(const struct tls_files *files)
{
    if (!files->certificate)
        return NULL;
    SSL_CTX *context = new_context(TLS_client_method());
    SSL *tls = allocated(SSL_new(context));

    SSL_CTX_free(context);
    return tls;
}
