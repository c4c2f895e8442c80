#include "adapters/formats/foreign_files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"

/* Links can make a small folder endless, so this counts every entry each time that it is listed. */
#define MAX_LISTED 200000
#define DIGITS "0123456789"

static char *resolve(struct foreign_problem *problem, const char *name, mode_t type)
{
    char *joined = xasprintf("%s/%s", problem->folder, name);
    char *path = realpath(joined, NULL);
    size_t length = strlen(problem->folder);
    struct stat status;

    if (!path && errno == EACCES)
        foreign_refuse(problem, "cannot read %s: %s", name, strerror(errno));
    free(joined);
    if (!path)
        return NULL;
    if (strncmp(path, problem->folder, length) != 0 || (path[length] && path[length] != '/'))
        foreign_refuse(problem, "%s leads out of the problem's folder; put a copy there", name);
    else if (stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type)
        return path;
    free(path);
    return NULL;
}

const char *foreign_find(struct foreign_problem *problem, const char *name)
{
    return foreign_keep(problem, resolve(problem, name, S_IFREG), free);
}

const char *foreign_need(struct foreign_problem *problem, const char *name)
{
    const char *path = foreign_find(problem, name);

    if (!path)
        foreign_refuse(problem, "%s is missing", name);
    return path;
}

bool foreign_has_folder(struct foreign_problem *problem, const char *name)
{
    char *path = resolve(problem, name, S_IFDIR);
    bool found = path;

    free(path);
    return found;
}

const char *foreign_join(struct foreign_problem *problem, const char *folder, const char *name)
{
    return foreign_printf(problem, "%s%s%s", folder, folder[0] ? "/" : "", name);
}

static int compare_entries(const void *a, const void *b)
{
    return name_compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

const char **foreign_list(struct foreign_problem *problem, const char *folder)
{
    char *path = problem->refusal ? NULL : resolve(problem, folder, S_IFDIR);
    DIR *stream = path ? opendir(path) : NULL;
    const char **names = xcalloc(1, sizeof *names);
    size_t count = 0;

    if (path && !stream)
        foreign_refuse(problem, "cannot read %s/: %s", folder, strerror(errno));
    for (struct dirent *entry; stream && !problem->refusal && (entry = readdir(stream));) {
        if (++problem->listed > MAX_LISTED)
            foreign_refuse(problem, "its folders have more than %d entries", MAX_LISTED);
        if (entry->d_name[0] == '.' || text_equal(entry->d_name, "__MACOSX"))
            continue;
        names = xreallocarray(names, count + 2, sizeof *names);
        names[count++] = foreign_join(problem, folder, entry->d_name);
    }
    names[count] = NULL;
    qsort(names, count, sizeof *names, compare_entries);
    if (stream)
        closedir(stream);
    free(path);
    foreign_keep(problem, names, free);
    return names;
}

const char *foreign_text(struct foreign_problem *problem, const char *path)
{
    struct buffer contents = {0};
    struct error error;

    if (path && !problem->refusal && !file_read(path, FOREIGN_MAX_TEXT_BYTES, &contents, &error))
        foreign_refuse(problem, "%s", error.text);
    if (strlen(buffer_text(&contents)) < contents.length)
        foreign_refuse(problem, "%s is not text, or is UTF-16; save it as UTF-8", name_base(path));
    char *text = buffer_take(&contents);

    foreign_keep(problem, text, free);
    return text + text_bom_length(text, strlen(text));
}

static void release_yaml(void *root)
{
    yaml_value_free(root);
}

const struct yaml_value *foreign_yaml(struct foreign_problem *problem, const char *name)
{
    const char *path = foreign_find(problem, name);
    struct error error;
    int line = 0;

    if (!path)
        return NULL;
    const char *text = foreign_text(problem, path);
    struct yaml_value *root = yaml_read(text, strlen(text), &line, &error);

    if (!root)
        foreign_refuse(problem, "%s line %d: %s", name, line, error.text);
    else if (root->kind != YAML_KIND_MAP && !yaml_is_null(root))
        foreign_refuse(problem, "%s must hold keys and their values", name);
    return foreign_keep(problem, root, release_yaml);
}

const char *foreign_new_path(struct foreign_problem *problem)
{
    return foreign_printf(problem, "%s/%zu", problem->scratch, problem->stored++);
}

const char *foreign_store(struct foreign_problem *problem, const char *text)
{
    const char *path = foreign_new_path(problem);
    struct error error;

    if (!problem->refusal && !file_write(path, text, strlen(text), &error))
        foreign_refuse(problem, "%s", error.text);
    return path;
}

void foreign_find_statement(struct foreign_problem *problem, const char *folder, const char *prefix)
{
    static const char *const extensions[] = {
        [FOREIGN_PDF] = ".pdf", [FOREIGN_MARKDOWN] = ".md", [FOREIGN_HTML] = ".html"};
    const char **names = foreign_list(problem, folder);

    for (enum foreign_statement format = FOREIGN_PDF; format <= FOREIGN_HTML && !problem->statement;
         format++) {
        for (const char **name = names; *name; name++) {
            const char *base = name_base(*name);
            bool fits = strncasecmp(base, prefix, strlen(prefix)) == 0 &&
                        name_has_extension(base, extensions[format]) &&
                        (!problem->statement || strstr(base, ".en."));
            const char *path = fits ? foreign_find(problem, *name) : NULL;

            if (path) {
                problem->statement = path;
                problem->statement_format = format;
            }
        }
    }
}

void foreign_set_html(struct foreign_problem *problem, const char *const parts[][2], size_t count)
{
    struct buffer body = {0};

    for (size_t i = 0; i < count; i++) {
        if (!parts[i][1] || text_is_blank(parts[i][1]))
            continue;
        if (parts[i][0])
            buffer_printf(&body, "<h2>%s</h2>\n", parts[i][0]);
        buffer_printf(&body, "<div>%s</div>\n", parts[i][1]);
    }
    if (body.length) {
        problem->statement_format = FOREIGN_HTML;
        problem->statement = foreign_store(
            problem,
            foreign_printf(problem, "<!DOCTYPE html>\n<meta charset=\"utf-8\">\n%s", body.data));
    }
    buffer_clear(&body);
}

const char *foreign_preformatted(struct foreign_problem *problem, const char *text)
{
    struct buffer html = {0};

    for (; *text; text++) {
        if (*text == '<' || *text == '&')
            buffer_add_text(&html, *text == '<' ? "&lt;" : "&amp;");
        else
            buffer_add(&html, text, 1);
    }
    const char *whole = foreign_printf(problem, "<pre>%s</pre>\n", buffer_text(&html));

    buffer_clear(&html);
    return whole;
}

const char *name_base(const char *name)
{
    const char *slash = strrchr(name, '/');

    return slash ? slash + 1 : name;
}

const char *name_extension(const char *name)
{
    const char *dot = strrchr(name_base(name), '.');

    return dot ? dot : name + strlen(name);
}

bool name_has_extension(const char *name, const char *extension)
{
    return strcasecmp(name_extension(name), extension) == 0;
}

int name_compare_naturally(const char *a, const char *b)
{
    const char *left = a, *right = b;
    int order = 0;

    while (order == 0 && (*left || *right)) {
        if (isdigit((unsigned char)*left) && isdigit((unsigned char)*right)) {
            left += strspn(left, "0");
            right += strspn(right, "0");
            size_t length = strspn(left, DIGITS), other = strspn(right, DIGITS);

            order = length == other ? strncmp(left, right, length) : length < other ? -1 : 1;
            left += length;
            right += other;
        } else {
            order = tolower((unsigned char)*left++) - tolower((unsigned char)*right++);
        }
    }
    return order ? order : strcmp(a, b);
}

bool word_is_among(const char *word, const char *words)
{
    for (const char *at = words; word && at && *(at += strspn(at, " "));) {
        size_t length = strcspn(at, " ");

        if (length == strlen(word) && strncasecmp(at, word, length) == 0)
            return true;
        at += length;
    }
    return false;
}

const char *yaml_member_text(const struct yaml_value *map, const char *key)
{
    const struct yaml_value *member = yaml_member(map, key);

    return member && member->kind == YAML_KIND_SCALAR && !yaml_is_null(member) ? member->text
                                                                               : NULL;
}

bool yaml_member_is_set(const struct yaml_value *map, const char *key)
{
    const struct yaml_value *member = yaml_member(map, key);
    const char *text = yaml_member_text(map, key);

    return text ? text[0] && !word_is_among(text, "false no off") : member && member->count;
}

const char *foreign_yaml_words(struct foreign_problem *problem, const struct yaml_value *map,
                               const char *key)
{
    const struct yaml_value *list = yaml_member(map, key);
    struct buffer words = {0};

    if (!list || list->kind == YAML_KIND_SCALAR)
        return yaml_member_text(map, key);
    for (size_t i = 0; i < list->count; i++) {
        const char *word = list->children[i].text;

        if (list->kind == YAML_KIND_MAP || !word || strchr(word, ' '))
            foreign_refuse(problem, "%s must be a list of single words", key);
        else
            buffer_printf(&words, "%s%s", i ? " " : "", word);
    }
    return foreign_keep(problem, buffer_take(&words), free);
}
