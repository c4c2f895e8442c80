/* A plain folder of inputs and answers. A word in a file's name, or the name of its folder, says
 * which of the two it is, and the rest of the name says what it belongs with: 1.in and 1.out,
 * input01.txt and output01.txt, 01 and 01.a, in/1.txt and out/1.txt. */
#include <ctype.h>
#include <string.h>

#include "adapters/formats/readers.h"
#include "adapters/formats/solutions.h"
#include "protocol/base/text.h"

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define INPUT_WORDS "in input inputs"
#define ANSWER_WORDS "out output outputs ans answer answers expected"
#define EXAMPLE_FOLDERS "sample samples example examples"
#define WRAPPING_FOLDERS "tests test testcases testcase testdata data secret"
#define GROUP_WORDS "group subtask batch set g st sub easy medium hard small large big"

enum role {
    ROLE_NONE,
    ROLE_INPUT,
    ROLE_ANSWER
};

struct plain_file {
    const char *name;
    const char *key; /* the same for a test's two files */
    enum role role;
};

struct plain_files {
    struct plain_file *items;
    size_t count;
};

static enum role role_of(const char *word)
{
    return word_is_among(word, INPUT_WORDS)    ? ROLE_INPUT
           : word_is_among(word, ANSWER_WORDS) ? ROLE_ANSWER
                                               : ROLE_NONE;
}

/* Takes the last word that names a role out of the name. The key is NULL for what is no test. */
static struct plain_file classify(struct foreign_problem *problem, const char *name, enum role role)
{
    char *key = foreign_printf(problem, "%s", name_base(name));
    char *found = NULL;

    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    char *extension = key + (name_extension(key) - key);

    if (word_is_among(extension, ".a .ok .res .sol")) {
        *extension = '\0';
        return (struct plain_file){name, key, ROLE_ANSWER};
    }
    if (word_is_among(extension, ".txt .dat"))
        *extension = '\0';
    else if (*extension && !role_of(extension + 1) && !isdigit((unsigned char)extension[1]))
        return (struct plain_file){0};
    for (char *at = key; *(at += strcspn(at, LOWER_CASE)); at += strspn(at, LOWER_CASE)) {
        enum role named = role_of(foreign_printf(problem, "%.*s", (int)strspn(at, LOWER_CASE), at));

        found = named ? at : found;
        role = named ? named : role;
    }
    if (found) {
        const char *rest = found + strspn(found, LOWER_CASE);

        memmove(found - (found > key && strchr("._- ", found[-1])), rest, strlen(rest) + 1);
    }
    if (!role && text_is_made_of(key, DIGITS, SIZE_MAX))
        role = ROLE_INPUT;
    return (struct plain_file){name, key, role};
}

static int compare_files(const void *a, const void *b)
{
    const struct plain_file *left = a, *right = b;
    int order = name_compare_naturally(left->key, right->key);

    return order ? order : (int)left->role - (int)right->role;
}

static void gather(struct foreign_problem *problem, const char *folder, enum role role,
                   struct plain_files *files)
{
    for (const char **name = foreign_list(problem, folder); *name; name++) {
        if (foreign_has_folder(problem, *name)) {
            if (!role && role_of(name_base(*name)))
                gather(problem, *name, role_of(name_base(*name)), files);
            continue;
        }
        struct plain_file file = classify(problem, *name, role);

        if (file.key) {
            files->items = xreallocarray(files->items, files->count + 1, sizeof file);
            files->items[files->count++] = file;
        }
    }
}

/* The files of one folder that may be tests, with those of one test next to each other. */
static struct plain_files list_files(struct foreign_problem *problem, const char *folder)
{
    struct plain_files files = {xcalloc(1, sizeof *files.items), 0};

    gather(problem, folder, ROLE_NONE, &files);
    qsort(files.items, files.count, sizeof *files.items, compare_files);
    foreign_keep(problem, files.items, free);
    return files;
}

static bool is_pair(const struct plain_files *files, size_t i)
{
    const struct plain_file *file = &files->items[i];

    return i + 1 < files->count && file->role != ROLE_ANSWER && file[1].role == ROLE_ANSWER &&
           text_equal(file->key, file[1].key);
}

static void add_tests(struct foreign_problem *problem, const char *folder, bool are_examples)
{
    struct plain_files files = list_files(problem, folder);
    struct foreign_group *group = are_examples ? problem->examples : NULL;

    for (size_t i = 0; i < files.count; i++) {
        const struct plain_file *file = &files.items[i];

        if (is_pair(&files, i)) {
            group = group ? group : foreign_add_group(problem, 0);
            foreign_add_test(problem, group,
                             (struct foreign_test){.name = file->name,
                                                   .input = foreign_need(problem, file->name),
                                                   .answer = foreign_need(problem, file[1].name)});
            i++;
        } else if (i && text_equal(file->key, file[-1].key) && file->role == file[-1].role) {
            foreign_refuse(problem, "%s and %s are for the same test; keep one", file[-1].name,
                           file->name);
        } else if (file->role && !text_equal(name_base(file->name), "a.out")) { /* a program */
            foreign_refuse(problem, "%s has no %s, or its test has two such files", file->name,
                           file->role == ROLE_INPUT ? "answer" : "input");
        }
    }
}

static void add_groups(struct foreign_problem *problem, const char *folder, bool are_examples,
                       int depth)
{
    if (depth > FOREIGN_MAX_DEPTH)
        foreign_refuse(problem, "%s is more than %d folders deep", folder, FOREIGN_MAX_DEPTH);
    add_tests(problem, folder, are_examples);
    for (const char **name = foreign_list(problem, folder); *name; name++)
        if (!role_of(name_base(*name)) && !text_equal(*name, "submissions") &&
            foreign_has_folder(problem, *name))
            add_groups(problem, *name,
                       are_examples || word_is_among(name_base(*name), EXAMPLE_FOLDERS), depth + 1);
}

/* Only testlib says how such a program is called. Leaving another out would change verdicts. */
static void read_checker(struct foreign_problem *problem)
{
    const char *unknown = NULL;

    for (const char **name = foreign_list(problem, ""); *name; name++) {
        const char *stem =
            foreign_printf(problem, "%.*s", (int)(name_extension(*name) - *name), *name);

        if (word_is_among(stem, "interactor grader scorer"))
            foreign_refuse(problem, "it has %s, and a plain folder does not say how to run it",
                           *name);
        if (!word_is_among(stem, "check checker chk spj compare"))
            continue;
        if (text_equal(source_family(*name, ""), "cpp") &&
            strstr(foreign_text(problem, foreign_find(problem, *name)), "testlib.h"))
            problem->checker = (struct foreign_program){*name, .convention = &testlib_checker};
        else
            unknown = *name;
    }
    if (unknown && !problem->checker.source)
        foreign_refuse(problem, "%s is no testlib checker; remove it to compare by tokens",
                       unknown);
}

static void read_problem(struct foreign_problem *problem)
{
    read_checker(problem);
    add_groups(problem, "", false, 0);
    foreign_share_points(problem, 100);
    foreign_find_statement(problem, "", "statement");
    foreign_find_statement(problem, "", "problem");
    foreign_find_statement(problem, "", problem->id);
    solutions_add_customary(problem);
}

/* Such as `subtask2`, `01` or `small`, and unlike `sum`, `task2` or `1001`. */
static bool is_named_as_part(struct foreign_problem *problem, const char *name)
{
    size_t letters = strcspn(name, DIGITS "._- ");
    const char *word = foreign_printf(problem, "%.*s", (int)letters, name);
    const char *number = name + strcspn(name, DIGITS);

    return (word_is_among(word, GROUP_WORDS " " EXAMPLE_FOLDERS " " WRAPPING_FOLDERS) &&
            (strlen(word) > 1 || *number)) ||
           text_is_made_of(name, DIGITS, 2);
}

/* Its own, or in subfolders most of which are named as parts of one problem. */
static bool has_tests(struct foreign_problem *problem, const char *folder, int depth)
{
    struct plain_files files = list_files(problem, folder);
    int parts = 0, others = 0;

    for (size_t i = 0; i < files.count; i++)
        if (is_pair(&files, i) ||
            (files.items[i].role == ROLE_INPUT && strpbrk(name_base(files.items[i].name), DIGITS)))
            return true;
    for (const char **name = foreign_list(problem, folder); depth < 2 && *name; name++) {
        if (foreign_has_folder(problem, *name) && has_tests(problem, *name, depth + 1))
            *(is_named_as_part(problem, name_base(*name)) ? &parts : &others) += 1;
    }
    return parts > 0 && parts >= others;
}

static bool recognises(struct foreign_problem *problem)
{
    return has_tests(problem, "", 0);
}

const struct problem_format plain_format = {"plain", recognises, .read = read_problem};
