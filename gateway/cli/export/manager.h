/* A manager's session with the Server's API. */
#pragma once

#include "gateway/cli/waiter.h"
#include "gateway/config/config.h"
#include "protocol/base/error.h"
#include "protocol/runner/server.h"

/* What a failed request means for the next one. */
enum request_failure {
    REQUEST_TRANSIENT, /* it may have been carried out, and trying again may help */
    REQUEST_REFUSED,   /* of this request alone */
    REQUEST_FATAL,     /* nothing else will work either */
};

struct manager {
    struct waiter *waiter;
    struct server server;
    const char *login;
    const char *password;
    char *token;

    struct reply reply;           /* the latest; its body is ours */
    enum request_failure failure; /* if the latest failed */
};

/* Sends nothing. The arguments must outlast it. */
void manager_open(struct manager *manager, struct waiter *waiter,
                  const struct server_config *config, const char *login, const char *password);
void manager_close(struct manager *manager);

/* Tries once, since wrong passwords lock the account. */
bool manager_sign_in(struct manager *manager, struct error *error);

/* Takes the request's body over, and signs in again if the token has run out. The answer lasts
 * until the next request; NULL on failure. */
json_object *manager_ask(struct manager *manager, struct server_request request,
                         struct error *error);

/* A manager's password, which is never taken from the command line: other users can read that. */

/* From the file at `path` unless that is NULL, else from the environment, else from a prompt on the
 * terminal. NULL on failure. */
char *password_get(const char *login, const char *path, struct error *error);

/* Wipes it too. NULL is allowed. */
void password_free(char *password);
