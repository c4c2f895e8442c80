#include "gateway/console/password.h"

#include <string.h>
#include <unistd.h>

#include "gateway/config/secret.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"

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
