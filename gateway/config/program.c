#include "gateway/config/program.h"

#include <paths.h>
#include <string.h>
#include <unistd.h>

#include "gateway/config/entry.h"
#include "protocol/base/file.h"

#define COMMAND_REMEDY "there is no shell: write a list, such as [/opt/grader/judge, --json]"

static bool is_executable(const char *path)
{
    return file_size(path) >= 0 && access(path, X_OK) == 0;
}

/* Relative folders are passed over: they mean nothing in the folder where the program starts. */
char *program_find(const char *name)
{
    const char *variable = getenv("PATH");
    char *folders = xstrdup(variable ? variable : _PATH_DEFPATH);
    char *rest = folders;
    char *path = NULL;

    while (rest && !path) {
        const char *folder = strsep(&rest, ":");

        path = xasprintf("%s/%s", folder, name);
        if (*folder != '/' || !is_executable(path)) {
            free(path);
            path = NULL;
        }
    }
    free(folders);
    return path;
}

static void add_program(const struct config_entry *entry, struct string_list *argv)
{
    char *name = entry_text(entry, 0);

    if (!name)
        return;
    bool is_path = strchr(name, '/');
    char *path = is_path ? entry_path(entry) : program_find(name);

    if (is_path && !path) { /* which has been reported */
        free(name);
        return;
    }
    if (path && is_executable(path))
        string_list_add(argv, path);
    else if (strchr(name, ' ') && (!path || file_size(path) < 0))
        entry_report(entry, COMMAND_REMEDY, "has a space, and is no program's name");
    else if (!path)
        entry_report(entry, "install it, or give a path: ./NAME is beside this file",
                     "\"%s\" is not found on PATH", name);
    else if (file_size(path) < 0)
        entry_report(entry, ENTRY_FILE_REMEDY, "%s is not found, or is not a file", path);
    else
        entry_report(entry, "allow it with chmod +x", "%s is not executable", path);
    free(path);
    free(name);
}

void program_read_command(const struct config_entry *entry, struct string_list *argv)
{
    if (!entry_expect(entry, YAML_KIND_LIST, COMMAND_REMEDY))
        return;
    if (entry->value->count == 0) {
        entry_report(entry, COMMAND_REMEDY, "is empty");
        return;
    }

    struct config_entry program = entry_child(entry, 0);
    add_program(&program, argv);
    for (size_t i = 1; i < entry->value->count; i++) {
        struct config_entry item = entry_child(entry, i);
        char *argument = entry_expand(&item);

        if (argument)
            string_list_add(argv, argument);
        free(argument);
    }
}

void program_read_environment(const struct config_entry *entry, struct string_list *environment)
{
    if (!entry_expect(entry, YAML_KIND_MAP, "write NAME: value for each variable"))
        return;
    for (size_t i = 0; i < entry->value->count; i++) {
        struct config_entry variable = entry_child(entry, i);
        char *value = entry_expand(&variable);

        if (!is_variable_name(variable.value->key))
            entry_report(&variable,
                         "write NAME: value, with a name of letters, digits and underscores",
                         "is not a variable's name");
        else if (value)
            string_list_printf(environment, "%s=%s", variable.value->key, value);
        free(value);
    }
}
