#include "adapters/formats/hosting.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/base/worker.h"

#define MAX_DIGESTS 1024
#define REMARK_BYTES 800
#define NAME_PREFIX "aj"
#define NAME_DIGITS (sizeof(struct hosted_name) - sizeof NAME_PREFIX)

void hosted_package_free(struct hosted_package *package)
{
    if (!package)
        return;
    for (size_t i = 0; i < package->test_count; i++) {
        free(package->tests[i].name);
        free(package->tests[i].input_path);
        free(package->tests[i].answer_path);
    }
    free(package->tests);
    free(package->program_path);
    free(package);
}

struct hosted_name hosted_name_make(const struct hosted_package *package, const char *facts)
{
    char *text = xasprintf("%s\n%s\n%s", package->digest.hex, validator_source, facts);
    struct sha256 digest = sha256_of(text, strlen(text));
    struct hosted_name name = {NAME_PREFIX};

    memcpy(name.text + strlen(NAME_PREFIX), digest.hex, NAME_DIGITS);
    free(text);
    return name;
}

bool hosted_name_is_ours(const char *name)
{
    return name && strlen(name) == strlen(NAME_PREFIX) + NAME_DIGITS &&
           strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) == 0 &&
           text_is_made_of(name + strlen(NAME_PREFIX), "0123456789abcdef", NAME_DIGITS);
}

bool hosting_applies(const struct ticket *ticket)
{
    return !ticket->problem && text_equal(ticket->submission->problem_type, STANDARD_IO_TYPE);
}

static const struct package_program *program_of(const struct package *package)
{
    return package->interactor.source_path ? &package->interactor : &package->checker;
}

const char *hosting_program_role(const struct package *package)
{
    return package->interactor.source_path ? "interactor"
           : package->checker.source_path  ? "checker"
                                           : NULL;
}

const struct language *hosting_program_language(const struct package *package)
{
    return hosting_program_role(package) ? language_find(program_of(package)->language) : NULL;
}

bool hosting_check(const struct ticket *ticket, struct error *why)
{
    const struct package *package = ticket->read.package;

    if (!package)
        return error_set(
            why, "%s", ticket->read.refusal ? ticket->read.refusal : "the problem has no package");
    if (!ticket_language(ticket) || !ticket->read.language)
        return error_set(why, "the submission has no language");
    const char *language = program_of(package)->language;

    return !hosting_program_role(package) || hosting_program_language(package) ||
           error_set(why, "it runs a package's %s only in C, C++ or Python, and not in %.64s",
                     hosting_program_role(package), language ? language : "no language");
}

bool hosting_refuse_source(struct ticket *ticket)
{
    const struct submission *submission = ticket->submission;

    if (!standard_io_refuse(ticket->read.package, ticket->read.language, submission->file_name,
                            file_size(submission->source_path), &ticket->result))
        return false;
    ticket->state = TICKET_GRADED;
    return true;
}

/* Reading the package. */

static struct hosted_package *copy_package(const struct package *package)
{
    struct hosted_package *copy = xcalloc(1, sizeof *copy);

    *copy = (struct hosted_package){.tests = xcalloc(package->test_count, sizeof *copy->tests),
                                    .test_count = package->test_count,
                                    .role = hosting_program_role(package),
                                    .is_interactive = package->interactor.source_path != NULL,
                                    .program_path = xstrdup(program_of(package)->source_path),
                                    .program_language = hosting_program_language(package)};
    for (size_t i = 0; i < package->test_count; i++) {
        const struct package_test *test = &package->tests[i];

        copy->tests[i] = (struct hosted_test){
            .name = xstrdup(test->name),
            .group = package->groups[test->group].number,
            .input_path = test->input_file ? package_test_path(package, i, "in") : NULL,
            .answer_path = test->output_file ? package_test_path(package, i, "out") : NULL};
    }
    return copy;
}

typedef bool describe_file_fn(const char *path, struct buffer *text, struct error *error);

static bool describe_path(const char *path, struct buffer *text, struct error *error)
{
    (void)error;
    buffer_printf(text, "%s\n", path ? path : "");
    return true;
}

static bool describe_contents(const char *path, struct buffer *text, struct error *error)
{
    struct sha256 digest = {""};

    return (!path || sha256_of_file(path, &digest, error)) &&
           describe_path(digest.hex, text, error);
}

/* Adds to `text`, and clears it. */
static bool digest_package(const struct hosted_package *package, describe_file_fn *describe,
                           struct buffer *text, struct sha256 *digest, struct error *error)
{
    bool ok = describe(package->program_path, text, error);

    if (package->role)
        buffer_printf(text, "%s %s\n", package->role, package->program_language->id);
    for (size_t i = 0; ok && i < package->test_count; i++) {
        const struct hosted_test *test = &package->tests[i];

        buffer_printf(text, "%s %" PRId64 "\n", test->name, test->group);
        ok = describe(test->input_path, text, error) && describe(test->answer_path, text, error);
    }
    *digest = sha256_of(text->data, text->length);
    buffer_clear(text);
    return ok;
}

/* An unpacked package never changes, but another may take its place. */
static struct sha256 key_of(const struct hosted_package *package, const char *folder)
{
    struct stat status = {0};
    struct buffer text = {0};
    struct sha256 key;
    struct error never_set;

    stat(folder, &status);
    buffer_printf(&text, "%ju %jd.%ld\n", (uintmax_t)status.st_ino, (intmax_t)status.st_ctim.tv_sec,
                  status.st_ctim.tv_nsec);
    digest_package(package, describe_path, &text, &key, &never_set);
    return key;
}

struct package_reading {
    struct hosted_package *package;
    struct sha256 key;
    bool is_known;
    struct error error;

    /* For the loop. */
    json_object *digests;
    hosting_read_fn *done;
};

static void read_files(void *payload)
{
    struct package_reading *reading = payload;

    if (!reading->is_known)
        reading->is_known = digest_package(reading->package, describe_contents, &(struct buffer){0},
                                           &reading->package->digest, &reading->error);
}

static void release_reading(void *payload)
{
    hosted_package_free(((struct package_reading *)payload)->package);
    free(payload);
}

static void forget_oldest(json_object *digests)
{
    struct json_object_iterator oldest = json_object_iter_begin(digests);

    json_object_object_del(digests, json_object_iter_peek_name(&oldest));
}

static void on_files_read(void *context, void *payload)
{
    struct package_reading *reading = payload;
    struct hosted_package *package = reading->package;

    if (!reading->is_known) {
        reading->done(context, NULL, reading->error.text);
        return;
    }
    json_set_string(reading->digests, reading->key.hex, package->digest.hex);
    if (json_object_object_length(reading->digests) > MAX_DIGESTS)
        forget_oldest(reading->digests);
    reading->package = NULL;
    reading->done(context, package, NULL);
}

struct call *hosting_read(struct loop *loop, json_object *digests, const struct ticket *ticket,
                          hosting_read_fn *done, void *context)
{
    static const struct work_type type = {read_files, release_reading};
    struct package_reading *reading = xcalloc(1, sizeof *reading);

    *reading = (struct package_reading){
        .package = copy_package(ticket->read.package), .digests = digests, .done = done};
    reading->key = key_of(reading->package, ticket->read.package->folder);

    const char *known = json_member_string(digests, reading->key.hex);

    reading->is_known = known && sha256_parse(known, &reading->package->digest);
    return worker_run(loop, &type, reading, on_files_read, context);
}

/* Reading the reports. */

json_object *hosting_parse_report(const char *text)
{
    size_t mark = strlen(HOSTING_REPORT_MARK);
    struct error ignored;

    if (!text || strncmp(text, HOSTING_REPORT_MARK, mark) != 0)
        return NULL;
    return json_parse(text + mark, MIN(strcspn(text + mark, "\n"), HOSTING_REPORT_BYTES), &ignored);
}

static bool read_comparison(json_object *report, struct comparison *comparison)
{
    json_object *note = json_member(report, "note", json_type_string);

    if (!json_member_bool(report, "equal", &comparison->equal))
        return false;
    if (comparison->equal)
        return true;
    if (!note || json_object_get_string_len(note) >= NOTE_BYTES)
        return false;
    comparison->note_length = (size_t)json_object_get_string_len(note);
    memcpy(comparison->note, json_object_get_string(note), comparison->note_length);
    return json_member_bool(report, "stops", &comparison->stops_program);
}

/* False if the program is broken. */
static bool read_judgement(json_object *report, struct judgement *judgement, struct error *error)
{
    static const char *const lines[] = {"word", "note", "share"};
    char *remark = json_member_text(report, "broken", REMARK_BYTES);
    struct buffer answer = {0};

    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        char *line = json_member_text(report, lines[i], HOSTING_REPORT_BYTES);

        buffer_printf(&answer, "%s\n", line ? line : "");
        free(line);
    }
    bool ok = remark ? error_set(error, "%s", remark)
                     : checker_parse_answer(answer.data, judgement, error);

    buffer_clear(&answer);
    free(remark);
    return ok;
}

enum report_finding {
    REPORT_SOUND,
    REPORT_OF_BROKEN_PROGRAM,
    REPORT_UNUSABLE,
};

static enum report_finding read_report(const struct package *package, size_t test,
                                       json_object *report, struct test_record *record,
                                       struct error *error)
{
    const char *role = hosting_program_role(package);
    bool is_own = text_equal(json_member_string(report, "test"), package->tests[test].name);

    if (is_own && role && (json_has(report, "word") || json_has(report, "broken")))
        return read_judgement(report, &record->judgement, error) ? REPORT_SOUND
                                                                 : REPORT_OF_BROKEN_PROGRAM;
    if (is_own && !role && read_comparison(report, &record->comparison))
        return REPORT_SOUND;
    error_write(error, "the validator's report is not one of this test");
    return REPORT_UNUSABLE;
}

bool hosting_conclude(struct ticket *ticket, const char *build_log, hosted_run_fn *read_run,
                      void *context, struct error *error)
{
    const struct package *package = ticket->read.package;
    struct test_record *records = xcalloc(package->test_count, sizeof *records);
    enum report_finding finding = REPORT_SOUND;
    const char *name = NULL;

    for (size_t i = 0; i < package->test_count && finding == REPORT_SOUND; i++) {
        json_object *report = read_run(context, i, &records[i].run, error);

        name = package->tests[i].name;
        finding = report ? read_report(package, i, report, &records[i], error) : REPORT_UNUSABLE;
        json_object_put(report);
    }
    if (finding == REPORT_SOUND)
        standard_io_score(package, ticket->read.language, build_log, records, &ticket->result);
    else if (finding == REPORT_OF_BROKEN_PROGRAM)
        result_fail(&ticket->result, "the %s is broken on test %s: %s",
                    hosting_program_role(package), name, error->text);
    else
        error_write_prefix(error, "test %s", name);
    for (size_t i = 0; i < package->test_count; i++)
        free(records[i].judgement.comment);
    free(records);
    return finding != REPORT_UNUSABLE;
}
