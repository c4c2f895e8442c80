/* The table of formats, and the search: a folder that no format recognises is searched entry by
 * entry, an archive is unpacked and searched like a folder, and an XML file is read item by item.
 */
#include "adapters/formats/formats.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "adapters/formats/readers.h"
#include "adapters/formats/unpack.h"
#include "protocol/base/file.h"
#include "protocol/base/log.h"
#include "protocol/base/text.h"

#define MAX_NESTED_ARCHIVES 2

/* The first that recognises a folder reads it. The plain folder has no file to be known by. */
static const struct problem_format *const formats[] = {
    &polygon_format, &kattis_format,     &dmoj_format, &qingdao_format,
    &sinol_format,   &coderunner_format, &fps_format,  &plain_format,
};

/* Where the search is. */
struct search_place {
    const char *shown; /* as the user knows it */
    const char *id;
    const char *path;
    int depth, archives;
};

static bool search_place(struct problem_search *search, struct search_place place);

static struct foreign_problem *open_place(const struct problem_search *search,
                                          struct search_place place)
{
    struct error error;
    char *scratch = file_make_unique_folder(search->scratch, "problem-", &error);
    char *real = scratch ? realpath(scratch, NULL) : NULL;
    struct foreign_problem *problem =
        foreign_new(place.shown, place.id, place.path, real ? real : "");

    if (!real)
        foreign_refuse(problem, "%s", scratch ? strerror(errno) : error.text);
    free(real);
    free(scratch);
    return problem;
}

static void close_place(struct foreign_problem *problem)
{
    struct error error;

    if (problem->scratch[0] && !file_remove_tree(problem->scratch, &error))
        log_warning("%s", error.text);
    foreign_free(problem);
}

static bool report(struct problem_search *search, struct foreign_problem *problem)
{
    bool goes_on = search->found(search->context, problem);

    search->done++;
    return goes_on;
}

static bool is_item(const struct problem_format *format, const struct xml_element *item)
{
    return !format->item_type || text_equal(xml_attribute(item, "type"), format->item_type);
}

static bool search_items(struct problem_search *search, struct foreign_problem *file,
                         const struct problem_format *format)
{
    const struct xml_element *root = xml_read(file, file->folder);
    size_t count = 0, number = 0;
    bool goes_on = true;

    file->format = format->name;
    if (!root)
        return report(search, file);
    XML_EACH (item, root, format->item)
        count += is_item(format, item);
    search->known += count - 1;
    XML_EACH (item, root, format->item) {
        if (!goes_on || !is_item(format, item))
            continue;
        number++;
        struct foreign_problem *problem = open_place(
            search,
            (struct search_place){.shown = foreign_printf(file, "%s#%zu", file->path, number),
                                  .id = count > 1 ? foreign_printf(file, "%s-%zu", file->id, number)
                                                  : file->id,
                                  .path = file->scratch});

        problem->format = format->name;
        format->read_item(problem, item);
        goes_on = report(search, problem);
        close_place(problem);
    }
    return goes_on;
}

static bool search_file(struct problem_search *search, struct foreign_problem *file,
                        struct search_place place)
{
    size_t stem = unpack_stem_length(place.id);
    struct error error;

    file->id = foreign_printf(
        file, "%.*s", (int)(stem ? stem : (size_t)(name_extension(place.id) - place.id)), place.id);
    if (stem && place.archives < MAX_NESTED_ARCHIVES) {
        const char *folder = foreign_new_path(file);

        if (unpack_foreign(place.path, folder, &error))
            return search_place(search, (struct search_place){place.shown, file->id, folder,
                                                              place.depth, place.archives + 1});
        foreign_refuse(file, "%s", error.text);
        return report(search, file);
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->root && xml_has_root(place.path, formats[i]->root))
            return search_items(search, file, formats[i]);
    search->known--;
    return true;
}

/* By a file that only this format has. */
static const struct problem_format *recognise(struct foreign_problem *folder)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->recognises && formats[i] != &plain_format && formats[i]->recognises(folder))
            return formats[i];
    return NULL;
}

static bool is_link(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

/* A stray `input.txt` beside real problems must not make one plain problem of them all. */
static bool holds_problems(struct foreign_problem *folder)
{
    bool found = false;

    for (const char **name = foreign_list(folder, ""); *name && !found; name++) {
        const char *path = foreign_join(folder, folder->folder, *name);
        struct foreign_problem *entry = foreign_new(*name, *name, path, folder->scratch);

        found = !is_link(path) && recognise(entry);
        foreign_free(entry);
    }
    return found;
}

/* Looking through a large folder of many may exceed a limit that is meant for one problem. */
static bool is_plain(const struct foreign_problem *folder)
{
    struct foreign_problem *trial =
        foreign_new(folder->path, folder->id, folder->folder, folder->scratch);
    bool found = plain_format.recognises(trial);

    foreign_free(trial);
    return found;
}

static bool search_entries(struct problem_search *search, struct foreign_problem *folder,
                           struct search_place place)
{
    const char **names = foreign_list(folder, "");
    size_t count = 0;
    bool goes_on = true;

    if (folder->refusal)
        return report(search, folder);
    while (names[count])
        count++;
    search->known += count - 1;
    for (size_t i = 0; i < count && goes_on; i++) {
        struct search_place entry = {foreign_join(folder, place.shown, names[i]), names[i],
                                     foreign_join(folder, place.path, names[i]), place.depth + 1,
                                     place.archives};
        bool is_skipped = is_link(entry.path) || entry.depth > FOREIGN_MAX_DEPTH;

        if (is_skipped) {
            if (!search->is_quiet)
                log_warning("%s is a link, or lies too deep, and is not searched", entry.shown);
            search->known--;
        } else {
            goes_on = search_place(search, entry);
        }
    }
    return goes_on;
}

static bool is_own_package(struct foreign_problem *folder)
{
    const char *path = foreign_find(folder, "config.yml"), *config = foreign_text(folder, path);

    return strstr(config, "standard-io") || strstr(config, "output-only") ||
           (path && foreign_has_folder(folder, "tests"));
}

static bool search_folder(struct problem_search *search, struct foreign_problem *folder,
                          struct search_place place)
{
    if (is_own_package(folder)) {
        if (!search->is_quiet)
            log_warning("%s is an AlgoJudge package already, and is left out", place.shown);
        search->known--;
        return true;
    }
    const struct problem_format *format = recognise(folder);

    if (!format && !holds_problems(folder) && is_plain(folder))
        format = &plain_format;
    if (!format)
        return search_entries(search, folder, place);
    folder->format = format->name;
    format->read(folder);
    return report(search, folder);
}

static bool search_place(struct problem_search *search, struct search_place place)
{
    struct foreign_problem *problem = open_place(search, place);
    struct stat status = {0};
    bool goes_on = true;

    if (stat(place.path, &status) != 0)
        foreign_refuse(problem, "cannot read it: %s", strerror(errno));
    if (problem->refusal)
        goes_on = report(search, problem);
    else if (S_ISDIR(status.st_mode))
        goes_on = search_folder(search, problem, place);
    else if (S_ISREG(status.st_mode))
        goes_on = search_file(search, problem, place);
    else
        search->known--;
    close_place(problem);
    return goes_on;
}

bool formats_search(struct problem_search *search, const char *path)
{
    char *real = realpath(path, NULL), *shown = xstrdup(path);
    size_t before = search->done;

    for (size_t length = strlen(shown); length > 1 && shown[length - 1] == '/';)
        shown[--length] = '\0';
    struct search_place place = {shown, name_base(real ? real : shown), real ? real : path, 0, 0};
    bool goes_on = search_place(search, place);

    if (search->done == before) {
        struct foreign_problem *nothing = open_place(search, place);

        foreign_refuse(nothing, "it holds no problem to convert: none in the formats of Kattis, "
                                "Polygon, Sinol, DMOJ, QingdaoU, FPS or CodeRunner, and no tests "
                                "such as 1.in and 1.out");
        search->known++;
        goes_on = report(search, nothing);
        close_place(nothing);
    }
    free(shown);
    free(real);
    return goes_on;
}
