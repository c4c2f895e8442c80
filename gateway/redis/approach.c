#include "gateway/redis/approach.h"

#include "protocol/base/worker.h"

struct preparation {
    struct approach approach;
    char *host;
    unsigned turn;
    struct redis_tls tls;
    approach_done_fn *done;
};

/* 0, or the code for gai_strerror(). */
static int look_up(const char *host, unsigned turn, char number[NI_MAXHOST])
{
    struct addrinfo *list;
    unsigned count = 1;
    int failure = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list);

    if (failure)
        return failure;
    struct addrinfo *chosen = list;
    for (const struct addrinfo *each = list->ai_next; each; each = each->ai_next)
        count++;
    for (unsigned i = 0; i < turn % count && chosen->ai_next; i++)
        chosen = chosen->ai_next;
    failure = getnameinfo(chosen->ai_addr, chosen->ai_addrlen, number, NI_MAXHOST, NULL, 0,
                          NI_NUMERICHOST);
    freeaddrinfo(list);
    return failure;
}

static void prepare(void *payload)
{
    struct preparation *preparation = payload;
    struct approach *approach = &preparation->approach;
    int failure = look_up(preparation->host, preparation->turn, approach->number);

    if (failure) {
        error_write(&approach->error, "cannot look up %s: %s", preparation->host,
                    gai_strerror(failure));
        return;
    }
    if (preparation->tls.is_on)
        approach->tls = tls_new(&preparation->tls, preparation->host, &approach->error);
    approach->is_ready = approach->tls || !preparation->tls.is_on;
}

static void release(void *payload)
{
    struct preparation *preparation = payload;

    tls_free(preparation->approach.tls);
    free(preparation->tls.ca_file);
    free(preparation->tls.cert_file);
    free(preparation->tls.key_file);
    free(preparation->host);
    free(preparation);
}

static void on_prepared(void *context, void *payload)
{
    struct preparation *preparation = payload;

    preparation->done(context, &preparation->approach);
}

struct call *approach_prepare(struct loop *loop, const struct redis_address *address, unsigned turn,
                              const struct redis_tls *tls, approach_done_fn *done, void *context)
{
    static const struct work_type type = {prepare, release};
    struct preparation *preparation = xcalloc(1, sizeof *preparation);

    preparation->approach.port = address->port;
    preparation->host = xstrdup(address->host);
    preparation->turn = turn;
    preparation->tls = (struct redis_tls){tls->is_on, xstrdup(tls->ca_file),
                                          xstrdup(tls->cert_file), xstrdup(tls->key_file)};
    preparation->done = done;
    return worker_run(loop, &type, preparation, on_prepared, context);
}
