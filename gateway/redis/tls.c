#include "gateway/redis/tls.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

struct tls {
    SSL *ssl;
    const char *alert; /* with which the server broke off, if it did */
    bool was_asked_for_certificate;
    uint64_t handshake_bytes; /* how many had been read when it ended */
};

static const char *take_reason(void)
{
    const char *reason = ERR_reason_error_string(ERR_get_error());

    ERR_clear_error();
    return reason ? reason : "it cannot be read";
}

static bool load_files(SSL_CTX *context, const struct redis_tls *config, struct error *error)
{
    /* Without this, an encrypted key would make OpenSSL ask on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");

    if (!config->ca_file)
        SSL_CTX_set_default_verify_paths(context);
    else if (!SSL_CTX_load_verify_locations(context, config->ca_file, NULL))
        return error_set(error, "redis.ca_file holds no certificate as PEM: %s", take_reason());
    if (!config->cert_file)
        return true;
    if (!SSL_CTX_use_certificate_chain_file(context, config->cert_file))
        return error_set(error, "redis.cert_file holds no certificate as PEM: %s", take_reason());
    if (!SSL_CTX_use_PrivateKey_file(context, config->key_file, SSL_FILETYPE_PEM))
        return error_set(error, "redis.key_file is not the certificate's key, as plain PEM: %s",
                         take_reason());
    return true;
}

static bool expect_host(SSL *ssl, const char *host, struct error *error)
{
    X509_VERIFY_PARAM *expected = SSL_get0_param(ssl);

    return X509_VERIFY_PARAM_set1_ip_asc(expected, host) ||
           (X509_VERIFY_PARAM_set1_host(expected, host, 0) &&
            SSL_set_tlsext_host_name(ssl, host)) ||
           error_set(error, "%s is no name for TLS: %s", host, take_reason());
}

static uint64_t bytes_read(const SSL *ssl)
{
    return BIO_number_read(SSL_get_rbio(ssl));
}

static void on_progress(const SSL *ssl, int where, int alert)
{
    struct tls *tls = SSL_get_app_data(ssl);

    if (where == SSL_CB_READ_ALERT && alert >> 8 == SSL3_AL_FATAL)
        tls->alert = SSL_alert_desc_string_long(alert);
    if (SSL_get_state(ssl) == TLS_ST_CR_CERT_REQ)
        tls->was_asked_for_certificate = true;
    if (where == SSL_CB_HANDSHAKE_DONE)
        tls->handshake_bytes = bytes_read(ssl);
}

struct tls *tls_new(const struct redis_tls *config, const char *host, struct error *error)
{
    SSL_CTX *context = allocated(SSL_CTX_new(TLS_client_method()));
    struct tls *tls = xcalloc(1, sizeof *tls);

    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    if (load_files(context, config, error))
        tls->ssl = allocated(SSL_new(context));
    SSL_CTX_free(context);
    if (!tls->ssl || !expect_host(tls->ssl, host, error)) {
        tls_free(tls);
        return NULL;
    }
    SSL_set_app_data(tls->ssl, tls);
    SSL_set_info_callback(tls->ssl, on_progress);
    return tls;
}

struct bufferevent *tls_start(struct tls *tls, struct event_base *events, int fd)
{
    return allocated(
        bufferevent_openssl_socket_new(events, fd, tls->ssl, BUFFEREVENT_SSL_CONNECTING, 0));
}

/* In TLS 1.3 the server judges our certificate after our handshake has ended. If it hangs up
 * before our first write, that write fails and its alert is never read. */
static bool was_dropped_after_certificate(const struct tls *tls)
{
    return tls->was_asked_for_certificate && tls->handshake_bytes == bytes_read(tls->ssl);
}

bool tls_explain(const struct tls *tls, struct bufferevent *stream, struct error *why)
{
    long verdict = SSL_get_verify_result(tls->ssl);
    const char *reason = ERR_reason_error_string(bufferevent_get_openssl_error(stream));

    ERR_clear_error(); /* or this thread's other connections would take the failure for theirs */
    if (verdict != X509_V_OK)
        error_write(why, "its certificate is refused: %s; see redis.ca_file and the host's name",
                    X509_verify_cert_error_string(verdict));
    else if (tls->alert)
        error_write(why, "it broke off TLS (alert: %s); see redis.cert_file", tls->alert);
    else if (was_dropped_after_certificate(tls))
        error_write(why, "it asked for a client's certificate and hung up; see redis.cert_file");
    else if (!tls->handshake_bytes)
        error_write(why, "the TLS handshake failed: %s; is this its port for TLS?",
                    reason ? reason : "it closed the connection");
    else
        return false;
    return true;
}

void tls_free(struct tls *tls)
{
    if (!tls)
        return;
    SSL_free(tls->ssl);
    free(tls);
}
