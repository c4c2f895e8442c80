#include "gateway/cli/export/manager.h"

#include <string.h>
#include <unistd.h>

#include "gateway/config/settings.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

#define CALL_LIMIT_MS HOUR_MS /* only a backstop: a request has its own limits */

void manager_open(struct manager *manager, struct waiter *waiter,
                  const struct server_config *config, const char *login, const char *password)
{
    *manager = (struct manager){
        .waiter = waiter,
        .server = {waiter->loop, config->url, {config->ca_file, config->proxy}},
        .login = login,
        .password = password,
    };
}

void manager_close(struct manager *manager)
{
    json_object_put(manager->reply.body);
    free(manager->token);
}

static void on_replied(void *context, const struct reply *reply)
{
    struct manager *manager = context;

    manager->reply = *reply;
    json_object_get(reply->body);
    waiter_resume(manager->waiter);
}

static enum request_failure classify_failure(const struct reply *reply)
{
    if (reply->status == 401 || reply->status == 403)
        return REQUEST_FATAL;
    if (reply->status == 413)
        return REQUEST_REFUSED; /* also from a proxy, which gives no code */
    return reply->kind == REPLY_UNAVAILABLE ? REQUEST_TRANSIENT : REQUEST_REFUSED;
}

static bool exchange(struct manager *manager, struct server_request request, struct error *error)
{
    json_object_put(manager->reply.body);
    manager->reply = (struct reply){0};
    manager->failure = REQUEST_FATAL;
    request.once = request.body || request.parts;
    struct call *call =
        server_send(&manager->server, manager->token, &request, on_replied, manager);

    if (!waiter_await(manager->waiter, call, CALL_LIMIT_MS, error))
        return false;
    manager->failure = classify_failure(&manager->reply);
    return manager->reply.kind == REPLY_OK ||
           error_set(error, "the Server: %s", manager->reply.why.text);
}

/* The Server gives ASP.NET Identity's word for it, and no code. */
static const char *explain_refusal(const char *detail)
{
    if (text_equal(detail, "Failed"))
        return "the login or the password is wrong";
    if (text_equal(detail, "LockedOut"))
        return "the account is locked";
    if (text_equal(detail, "RequiresTwoFactor"))
        return "the account needs a second factor; leave out --push and import the bundle";
    return NULL;
}

bool manager_sign_in(struct manager *manager, struct error *error)
{
    struct server_request request = {
        .path = "/identity/login", .body = json_new_object(), .promised = "accessToken"};

    /* It is looked up as a user name. */
    json_set_string(request.body, "email", manager->login);
    json_set_string(request.body, "password", manager->password);
    text_replace(&manager->token, NULL);
    bool answered = exchange(manager, request, error);
    const char *token = json_member_string(manager->reply.body, "accessToken");
    const char *refusal = explain_refusal(json_member_string(manager->reply.body, "detail"));

    json_object_put(request.body);
    if (answered && token && text_is_made_of(token, TEXT_ALPHANUMERIC "-._~+/=", 64 * KIB)) {
        manager->token = xstrdup(token);
        return true;
    }
    if (answered || refusal)
        error_set(error, "%s", refusal ? refusal : "the Server's answer has no usable token");
    return error_prefix(error, "cannot sign in as %s", manager->login);
}

json_object *manager_ask(struct manager *manager, struct server_request request,
                         struct error *error)
{
    bool ok = exchange(manager, request, error);

    if (!ok && manager->reply.status == 401)
        ok = manager_sign_in(manager, error) && exchange(manager, request, error);
    json_object_put(request.body);
    return ok ? manager->reply.body : NULL;
}

#define VARIABLE "AJ_MANAGER_PASSWORD"

static char *from_file(const char *path, struct error *error)
{
    struct buffer contents = {0};
    char *password = NULL;

    if (file_read(path, SECRET_MAX_FILE_BYTES, &contents, error))
        password = secret_only_line(path, buffer_text(&contents), contents.length, error);
    password_free(contents.data);
    return password;
}

static char *from_terminal(const char *login, struct error *error)
{
    char *name = text_one_line(login);
    char *prompt = xasprintf("AlgoJudge password for %s: ", name);
    char *typed = getpass(prompt);
    char *password = NULL;

    if (typed) {
        password = secret_only_line("the password", typed, strlen(typed), error);
        explicit_bzero(typed, strlen(typed));
    } else {
        error_errno(error, "cannot read the password");
    }
    free(prompt);
    free(name);
    return password;
}

char *password_get(const char *login, const char *path, struct error *error)
{
    const char *variable = getenv(VARIABLE);

    if (path)
        return from_file(path, error);
    if (variable)
        return secret_only_line(VARIABLE, variable, strlen(variable), error);
    if (isatty(STDIN_FILENO))
        return from_terminal(login, error);
    error_set(error, "there is no terminal to ask for the password on; give --password-file FILE, "
                     "or set " VARIABLE);
    return NULL;
}

void password_free(char *password)
{
    if (password)
        explicit_bzero(password, strlen(password));
    free(password);
}
