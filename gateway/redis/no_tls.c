/* The configuration refuses TLS in this build, so no `struct tls` ever exists. */
#include "gateway/redis/tls.h"

struct tls *tls_new(const struct redis_tls *config, const char *host, struct error *error)
{
    (void)config;
    error_write(error, "this build cannot speak TLS to %s", host);
    return NULL;
}

bool tls_start(struct tls *tls, redisContext *redis)
{
    (void)tls;
    (void)redis;
    return false;
}

bool tls_explain(const struct tls *tls, struct error *why)
{
    (void)tls;
    (void)why;
    return false;
}

void tls_free(struct tls *tls)
{
    (void)tls;
}
