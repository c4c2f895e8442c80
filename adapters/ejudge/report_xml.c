/* Expat reads no file or address by itself, and without a DTD there is no entity to expand. */
#include <expat.h>
#include <string.h>

#include "adapters/ejudge/report_formats.h"
#include "protocol/base/text.h"

#define MAX_DEPTH 16
#define MAX_TAG_BYTES (256 * KIB) /* Expat holds an unfinished tag, and keeps scanning it */
#define SLICE_BYTES (16 * KIB)

/* The child of the root that is open. */
enum section {
    SECTION_OTHER,
    SECTION_UUID,
    SECTION_COMPILER_OUTPUT,
    SECTION_TESTS,
};

struct xml_reader {
    XML_Parser parser;
    struct ejudge_report *report;
    int depth;
    enum section section;
    size_t silent_bytes; /* fed since a handler last ran */
    struct error error;  /* why a handler stopped the parser */
};

static void refuse(struct xml_reader *reader, const char *why)
{
    error_set(&reader->error, "%s", why);
    XML_StopParser(reader->parser, XML_FALSE);
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (text_equal(attributes[0], name))
            return attributes[1];
    return NULL;
}

static int64_t number(const char **attributes, const char *name)
{
    const char *text = attribute(attributes, name);

    return text && text_is_made_of(text, "0123456789", 18) ? strtoll(text, NULL, 10) : -1;
}

static int64_t visibility(const char **attributes)
{
    for (int64_t i = 0; report_visibilities[i]; i++)
        if (text_equal(attribute(attributes, "visibility"), report_visibilities[i]))
            return i;
    return -1;
}

static void read_root(struct xml_reader *reader, const char *name, const char **attributes)
{
    if (!text_equal(name, "testing-report"))
        refuse(reader, "it is not a testing report");
    reader->report->max_score = MAX(number(attributes, "max-score"), 0);
    reader->report->stated_count = MAX(number(attributes, "run-tests"), 0);
    reader->report->time_limit_ms = MAX(number(attributes, "time-limit-ms"), 0);
}

static void read_test(struct xml_reader *reader, const char **attributes)
{
    struct report_test test = {.status = ejudge_status_by_letters(attribute(attributes, "status")),
                               .number = number(attributes, "num"),
                               .time_ms = number(attributes, "time"),
                               .resident_bytes = number(attributes, "max-rss"),
                               .virtual_bytes = number(attributes, "max-memory-used"),
                               .score = number(attributes, "score"),
                               .max_score = number(attributes, "nominal-score"),
                               .signal = number(attributes, "term-signal"),
                               .visibility = visibility(attributes)};

    if (!report_add_test(reader->report, &test, &reader->error))
        XML_StopParser(reader->parser, XML_FALSE);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct xml_reader *reader = context;

    reader->silent_bytes = 0;
    if (++reader->depth > MAX_DEPTH)
        refuse(reader, "it is nested too deeply");
    else if (reader->depth == 1)
        read_root(reader, name, attributes);
    else if (reader->depth == 2)
        reader->section = text_equal(name, "uuid")              ? SECTION_UUID
                          : text_equal(name, "compiler_output") ? SECTION_COMPILER_OUTPUT
                          : text_equal(name, "tests")           ? SECTION_TESTS
                                                                : SECTION_OTHER;
    else if (reader->depth == 3 && reader->section == SECTION_TESTS && text_equal(name, "test"))
        read_test(reader, attributes);
}

static void on_end(void *context, const char *name)
{
    struct xml_reader *reader = context;

    (void)name;
    reader->silent_bytes = 0;
    reader->depth--;
}

/* Turns what was read as Latin-1 back into the bytes that it was. A higher character came from a
 * reference, and stays UTF-8. Expat never cuts one in two. */
static void add_original_bytes(struct ejudge_report *report, const char *text, int length)
{
    for (int i = 0; i < length && report->compiler_output.length <= BUILD_LOG_BYTES; i++) {
        unsigned char byte = (unsigned char)text[i];

        if ((byte == 0xc2 || byte == 0xc3) && i + 1 < length)
            byte = (unsigned char)(byte << 6 | (text[++i] & 0x3f));
        report_add_compiler_output(report, (const char *)&byte, 1);
    }
}

static void on_text(void *context, const char *text, int length)
{
    struct xml_reader *reader = context;
    char *uuid = reader->report->uuid;

    reader->silent_bytes = 0;
    if (reader->depth != 2)
        return;
    if (reader->section == SECTION_COMPILER_OUTPUT)
        add_original_bytes(reader->report, text, length);
    else if (reader->section == SECTION_UUID)
        strncat(uuid, text, MIN((size_t)length, sizeof reader->report->uuid - 1 - strlen(uuid)));
}

static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    refuse(context, "it has a document type, which no testing report has");
}

struct xml_reader *xml_reader_new(struct ejudge_report *report)
{
    struct xml_reader *reader = xcalloc(1, sizeof *reader);

    /* A report quotes what solutions print, and lets through bytes that are not the UTF-8 that it
     * declares. In Latin-1 every byte is a character, so no solution can spoil its report. */
    reader->parser = allocated(XML_ParserCreate("ISO-8859-1"));
    reader->report = report;
    XML_SetUserData(reader->parser, reader);
    XML_SetElementHandler(reader->parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader->parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader->parser, on_doctype);
    return reader;
}

static bool parse(struct xml_reader *reader, const char *bytes, size_t length, bool last,
                  struct error *error)
{
    reader->silent_bytes += length;
    if (reader->silent_bytes > MAX_TAG_BYTES)
        return error_set(error, "it has a tag of over %d KiB", (int)(MAX_TAG_BYTES / KIB));
    if (XML_Parse(reader->parser, bytes, (int)length, last) == XML_STATUS_OK)
        return true;
    if (*reader->error.text)
        return error_set(error, "%s", reader->error.text);
    return error_set(error, "it is not XML: %s", XML_ErrorString(XML_GetErrorCode(reader->parser)));
}

bool xml_reader_feed(struct xml_reader *reader, const char *bytes, size_t length, bool last,
                     struct error *error)
{
    for (; length > SLICE_BYTES; bytes += SLICE_BYTES, length -= SLICE_BYTES)
        if (!parse(reader, bytes, SLICE_BYTES, false, error))
            return false;
    return parse(reader, bytes, length, last, error);
}

void xml_reader_free(struct xml_reader *reader)
{
    if (reader)
        XML_ParserFree(reader->parser);
    free(reader);
}
