#include "adapters/formats/convert.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <zip.h>

#include "adapters/formats/foreign_files.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/problem/archive.h"

#define LETTERS 26
#define MAX_SCALE 10000
#define MAX_POINTS 1e9

/* It is quick, and no file shrinks by the factor of 1,000 at which a package is refused. */
#define COMPRESSION_LEVEL 1

/* What a test's file has in it. */
struct file_traits {
    bool has_bom, has_cr, has_crlf, has_nul, is_utf16;
    bool has_letter, has_digit;
    int64_t tokens, bytes;
    char last;
};

static bool on_piece_read(void *context, const char *bytes, size_t length, struct error *error)
{
    struct file_traits *traits = context;
    size_t start = traits->bytes ? 0 : text_bom_length(bytes, length);

    (void)error;
    traits->has_bom |= start > 0;
    if (!traits->bytes && length >= 2)
        traits->is_utf16 = !memcmp(bytes, "\xFF\xFE", 2) || !memcmp(bytes, "\xFE\xFF", 2);
    for (size_t i = start; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];

        traits->has_crlf |= byte == '\n' && traits->last == '\r';
        traits->has_cr |= byte == '\r';
        traits->has_nul |= byte == '\0';
        traits->has_letter |= isalpha(byte) != 0;
        traits->has_digit |= isdigit(byte) != 0;
        traits->tokens += !isspace(byte) && isspace((unsigned char)traits->last);
        traits->last = bytes[i];
    }
    traits->bytes += (int64_t)length;
    return true;
}

static bool copy_as_unix_text(const char *from, bool has_bom, bool ends_lines, const char *to)
{
    FILE *source = fopen(from, "re"), *copy = fopen(to, "we");
    bool ok = source && copy && fseek(source, has_bom ? 3 : 0, SEEK_SET) == 0;
    int last = '\n';

    for (int byte = ok ? getc(source) : EOF, next; byte != EOF; byte = next) {
        next = getc_unlocked(source);
        if (byte != '\r' || next != '\n')
            putc_unlocked(last = byte == '\r' && ends_lines ? '\n' : byte, copy);
    }
    ok = ok && (!ends_lines || last == '\n' || putc('\n', copy) != EOF) && !ferror(source) &&
         !ferror(copy);
    if (source)
        fclose(source);
    return copy && fclose(copy) == 0 && ok;
}

/* AlgoJudge gives a program its input as it is, and takes a BOM for part of the answer. */
static struct file_traits clean_file(struct foreign_problem *problem, const char *name,
                                     const char **path)
{
    struct file_traits traits = {.last = ' '};
    struct error error;

    if (!*path || problem->refusal)
        return traits;
    if (!file_stream(*path, on_piece_read, &traits, &error))
        foreign_refuse(problem, "%s", error.text);
    if (traits.is_utf16 && !problem->is_binary)
        foreign_refuse(problem, "a file of the test %s is UTF-16; save it as UTF-8", name);
    if (traits.has_nul || problem->is_binary || problem->refusal)
        return traits;
    bool has_open_line =
        problem->ends_lines && traits.bytes && (traits.has_cr || traits.last != '\n');

    if (traits.has_bom || traits.has_crlf)
        foreign_differs(problem, "the tests' CRLF line ends are now LF, and they have no BOM");
    if (traits.has_bom || traits.has_crlf || has_open_line) {
        const char *copy = foreign_new_path(problem);

        if (!copy_as_unix_text(*path, traits.has_bom, problem->ends_lines, copy))
            foreign_refuse(problem, "cannot write %s: %s", copy, strerror(errno));
        *path = copy;
    }
    return traits;
}

/* Whether a test can tell its comparison from AlgoJudge's. */
static bool needs_comparer(const struct foreign_comparison *comparison,
                           const struct file_traits *answer)
{
    return (comparison->ignores_case && answer->has_letter) ||
           (comparison->has_tolerance && answer->has_digit) ||
           comparison->spacing == SPACING_EXACT ||
           (comparison->spacing != SPACING_NONE && answer->tokens > 1);
}

static void check_sizes(struct foreign_problem *problem)
{
    const struct archive_limits *limits = &package_archive_limits;
    int64_t total = 0;

    for (size_t number = 0; number < problem->group_count; number++) {
        const struct foreign_group *group = problem->groups[number];

        if (number && !group->count)
            foreign_refuse(problem, "group %zu has no tests", number);
        for (size_t i = 0; i < group->count; i++) {
            const struct foreign_test *test = &group->tests[i];
            int64_t input = test->input ? file_size(test->input) : 0;
            int64_t answer = test->answer ? file_size(test->answer) : 0;

            total += input + answer;
            if (input > limits->file_bytes || answer > limits->file_bytes)
                foreign_refuse(problem, "a file of the test %s has more than %" PRId64 " MiB",
                               test->name, limits->file_bytes / MIB);
        }
    }
    if (problem->group_count == 1)
        foreign_refuse(problem, "it has no tests%s", problem->test_count ? " but examples" : "");
    if (total > limits->total_bytes || 2 * (int64_t)problem->test_count + 2 > limits->entries)
        foreign_refuse(problem,
                       "its %zu tests have %" PRId64 " MiB, counting those that groups share, "
                       "and a package may have %" PRId64 " files and %" PRId64 " MiB",
                       problem->test_count, total / MIB, limits->entries,
                       limits->total_bytes / MIB);
}

/* True if any test needs the comparer. */
static bool clean_tests(struct foreign_problem *problem, bool *counts_spacing)
{
    bool is_needed = false;

    for (size_t number = 0; number < problem->group_count; number++) {
        for (size_t i = 0; i < problem->groups[number]->count; i++) {
            struct foreign_test *test = &problem->groups[number]->tests[i];

            clean_file(problem, test->name, &test->input);
            struct file_traits answer = clean_file(problem, test->name, &test->answer);

            is_needed |= needs_comparer(&test->comparison, &answer);
            *counts_spacing |= test->comparison.spacing > SPACING_LINES;
        }
    }
    return is_needed;
}

static bool are_whole(const struct foreign_problem *problem, int scale)
{
    for (size_t i = 0; i < problem->group_count; i++) {
        double points = problem->groups[i]->points * scale;

        if (fabs(points - round(points)) > 1e-4)
            return false;
    }
    return true;
}

/* AlgoJudge's points are whole. The Server rescales a score, so only their proportions matter. */
static double choose_scale(struct foreign_problem *problem)
{
    double total = 0;
    int scale = 1;

    for (size_t i = 0; i < problem->group_count; i++)
        total += problem->groups[i]->points;
    while (scale < MAX_SCALE && !are_whole(problem, scale))
        scale++;
    if (!(total * scale >= 0.5 && total * scale <= MAX_POINTS))
        foreign_refuse(problem, "its tests are worth %g points in all", total);
    if (scale > 1)
        foreign_differs(problem, "all points are multiplied by %d, to make whole numbers of them",
                        scale);
    return scale;
}

struct conversion convert_problem(struct foreign_problem *problem)
{
    struct conversion conversion = {.problem = problem};
    bool counts_spacing = false;

    check_sizes(problem);
    bool has_checker = clean_tests(problem, &counts_spacing) || problem->checker.source ||
                       problem->interactor.source;

    if (problem->refusal)
        return conversion;
    conversion.scale = choose_scale(problem);
    if (has_checker) {
        conversion.checker = checker_source_make(problem);
        conversion.checker_language = text_equal(conversion.checker.family, "c")     ? "c11-gcc"
                                      : text_equal(conversion.checker.family, "cpp") ? "cpp20-gcc"
                                                                                     : "python3";
    } else if (counts_spacing) {
        foreign_differs(problem, "each answer is one token, and space before it is now allowed");
    }
    return conversion;
}

/* AlgoJudge orders a group's tests as strings, so all of them get as many letters. */
struct test_name convert_test_name(const struct foreign_problem *problem, size_t group, size_t test)
{
    struct test_name name = {0};
    int length = snprintf(name.text, sizeof name.text, "%zu", group);
    size_t place = 1;

    while (place * LETTERS < problem->groups[group]->count)
        place *= LETTERS;
    for (; place; place /= LETTERS)
        name.text[length++] = (char)('a' + test / place % LETTERS);
    return name;
}

static const char *checker_name(const struct conversion *conversion)
{
    const char *family = conversion->checker.family;

    return foreign_printf(conversion->problem, "%s.%s",
                          conversion->problem->interactor.source ? "interactor" : "checker",
                          text_equal(family, "python") ? "py" : family);
}

static void add_limits(struct buffer *config, const char *indent, const char *key,
                       struct package_limits limits)
{
    if (limits.time_ms || limits.memory_bytes)
        buffer_printf(config, "%s%s:\n", indent, key);
    if (limits.time_ms)
        buffer_printf(config, "%s  timeMs: %" PRId64 "\n", indent, limits.time_ms);
    if (limits.memory_bytes)
        buffer_printf(config, "%s  memoryBytes: %" PRId64 "\n", indent, limits.memory_bytes);
}

static bool has_test(const struct conversion *conversion, const struct foreign_test *test)
{
    for (size_t i = 0; i < conversion->only_count; i++)
        if (test == &conversion->only[i])
            return true;
    return !conversion->only;
}

static bool is_in_package(const struct conversion *conversion, const struct foreign_group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (has_test(conversion, &group->tests[i]))
            return true;
    return false;
}

static const char *make_config(const struct conversion *conversion)
{
    struct foreign_problem *problem = conversion->problem;
    struct buffer config = {0};

    buffer_add_text(&config, "type: " STANDARD_IO_TYPE "\n");
    add_limits(&config, "", "limits", problem->limits);
    for (size_t i = 0; i < problem->override_count; i++) {
        buffer_add_text(&config, i ? "" : "overrideLimits:\n");
        add_limits(&config, "  ", problem->overrides[i].language, problem->overrides[i].limits);
    }
    for (size_t i = 0; i < problem->languages.count; i++)
        buffer_printf(&config, "%s  - %s\n", i ? "" : "languages:\n", problem->languages.items[i]);
    if (conversion->checker.text)
        buffer_printf(&config, "%s:\n  source: %s\n  language: %s\n",
                      problem->interactor.source ? "interactor" : "checker",
                      checker_name(conversion), conversion->checker_language);
    buffer_add_text(&config, "groups:\n");
    for (size_t number = 0; number < problem->group_count; number++) {
        const struct foreign_group *group = problem->groups[number];

        if (!is_in_package(conversion, group))
            continue;
        buffer_printf(&config, "  - group: %zu\n    points: %lld\n%s", number,
                      conversion->only ? 1 : llround(group->points * conversion->scale),
                      number ? "" : "    examples: true\n");
        add_limits(&config, "    ", "limits", group->limits);
    }
    return foreign_keep(problem, buffer_take(&config), free);
}

/* A file's own time and mode would make the same problem give other bytes. */
static bool add_entry(zip_t *zip, const char *name, zip_source_t *source)
{
    struct tm noon = {.tm_year = 100, .tm_mday = 1, .tm_hour = 12, .tm_isdst = -1};
    zip_int64_t added = source ? zip_file_add(zip, name, source, 0) : -1;
    zip_uint64_t index = (zip_uint64_t)added;

    if (added < 0) {
        zip_source_free(source);
        return false;
    }
    return zip_set_file_compression(zip, index, ZIP_CM_DEFLATE, COMPRESSION_LEVEL) == 0 &&
           zip_file_set_mtime(zip, index, mktime(&noon), 0) == 0 &&
           zip_file_set_external_attributes(zip, index, 0, ZIP_OPSYS_UNIX,
                                            (S_IFREG | 0644U) << 16) == 0;
}

static bool add_text(zip_t *zip, const char *name, const char *text)
{
    return add_entry(zip, name, zip_source_buffer(zip, text, strlen(text), 0));
}

static bool add_test_file(zip_t *zip, const char *folder, struct test_name test,
                          const char *extension, const char *path)
{
    char name[64];

    snprintf(name, sizeof name, "%s%s.%s", folder, test.text, extension);
    return path ? add_entry(zip, name, zip_source_file(zip, path, 0, 0)) : add_text(zip, name, "");
}

static bool add_group(zip_t *zip, const struct conversion *conversion, size_t number,
                      const char *folder)
{
    const struct foreign_problem *problem = conversion->problem;
    const struct foreign_group *group = problem->groups[number];
    bool ok = true;

    for (size_t i = 0; ok && i < group->count; i++) {
        const struct foreign_test *test = &group->tests[i];
        struct test_name name = convert_test_name(problem, number, i);
        /* A pool may forbid answers to an interactor, so it gets none that it cannot need. */
        bool has_answer =
            !problem->interactor.source || (test->answer && file_size(test->answer) > 0);

        if (!has_test(conversion, test))
            continue;
        ok = add_test_file(zip, folder, name, "in", test->input) &&
             (!has_answer || add_test_file(zip, folder, name, "out", test->answer));
    }
    return ok;
}

static bool fill_package(zip_t *zip, const struct conversion *conversion)
{
    bool ok = add_text(zip, "config.yml", make_config(conversion)) &&
              (!conversion->checker.text ||
               add_text(zip, checker_name(conversion), conversion->checker.text));

    for (size_t number = 0; ok && number < conversion->problem->group_count; number++)
        ok = add_group(zip, conversion, number, "tests/");
    return ok;
}

static bool fill_examples(zip_t *zip, const struct conversion *conversion)
{
    return add_group(zip, conversion, 0, "");
}

static bool write_zip(const struct conversion *conversion, const char *path,
                      bool (*fill)(zip_t *, const struct conversion *), struct error *error)
{
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);

    if (!zip)
        return error_errno(error, "cannot write %s", path);
    if (fill(zip, conversion) && zip_close(zip) == 0)
        return true;
    error_set(error, "cannot write %s: %s", path, zip_strerror(zip));
    zip_discard(zip);
    return false;
}

bool convert_write_package(const struct conversion *conversion, const char *path,
                           struct error *error)
{
    return write_zip(conversion, path, fill_package, error);
}

bool convert_write_examples(const struct conversion *conversion, const char *path,
                            struct error *error)
{
    return write_zip(conversion, path, fill_examples, error);
}

const char *convert_and_unpack(const struct conversion *conversion, const char *zip)
{
    const char *folder = foreign_new_path(conversion->problem);
    struct package *package = NULL;
    struct error error;
    int64_t bytes;

    if (convert_write_package(conversion, zip, &error) && file_make_folders(folder, &error) &&
        archive_unpack(zip, folder, &package_archive_limits, &bytes, &error) == UNPACKING_DONE)
        package = package_load(folder, STANDARD_IO_TYPE, NULL, &error);
    if (!package)
        foreign_refuse(conversion->problem, "%s", error.text);
    package_free(package);
    return folder;
}
