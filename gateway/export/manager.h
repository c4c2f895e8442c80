/* A manager's session with the Server's API. */
#pragma once

#include "gateway/config/config.h"
#include "gateway/export/foreground.h"
#include "protocol/runner/server.h"

/* What a failed request means for the next one. */
enum trouble {
    TROUBLE_PASSING, /* it may have been carried out, and trying again may help */
    TROUBLE_REFUSAL, /* of this request alone */
    TROUBLE_FINAL,   /* nothing else will work either */
};

struct manager {
    struct foreground *foreground;
    struct server server;
    const char *login;
    const char *password;
    char *token;

    struct reply reply;   /* the latest; its body is ours */
    enum trouble trouble; /* if the latest failed */
};

/* Sends nothing. The arguments must outlast it. */
void manager_open(struct manager *manager, struct foreground *foreground,
                  const struct server_config *config, const char *login, const char *password);
void manager_close(struct manager *manager);

/* Tries once, since wrong passwords lock the account. */
bool manager_sign_in(struct manager *manager, struct error *error);

/* Takes the request's body over, and signs in again if the token has run out. The answer lasts
 * until the next request; NULL on failure. */
json_object *manager_ask(struct manager *manager, struct server_request request,
                         struct error *error);
