#include "adapters/formats/xml.h"

#include <errno.h>
#include <expat.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "adapters/formats/foreign_files.h"
#include "protocol/base/file.h"
#include "protocol/base/text.h"
#include "protocol/problem/archive.h"

#define MAX_DEPTH 32
#define MAX_TREE_BYTES (32 * MIB)
#define MAX_MARKUP_BYTES MIB /* of one tag or comment, which expat holds whole */
#define PIECE_BYTES (64 * KIB)

struct tree_builder {
    struct foreign_problem *owner;
    XML_Parser parser;
    FILE *texts;
    int64_t text_bytes, tree_bytes, fed_bytes;
    struct xml_element *root, *open, *closed; /* `closed` is the last child of `open` */
    int depth;
    const char *fault;
};

static void stop(struct tree_builder *reader, const char *fault)
{
    reader->fault = fault;
    XML_StopParser(reader->parser, XML_FALSE);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct tree_builder *reader = context;
    size_t size = sizeof(struct xml_element) + strlen(name) + 2;

    for (const char **text = attributes; *text; text++)
        size += strlen(*text) + 1;
    struct xml_element *element = xcalloc(1, size);
    char *end = stpcpy(element->name, name) + 1;

    for (const char **text = attributes; *text; text++)
        end = stpcpy(end, *text) + 1;
    element->parent = reader->open;
    element->texts = fileno(reader->texts);
    element->start = reader->text_bytes;
    if (reader->closed)
        reader->closed->next = element;
    else
        *(reader->open ? &reader->open->first : &reader->root) = element;
    reader->open = element;
    reader->closed = NULL;
    reader->tree_bytes += (int64_t)size;
    if (++reader->depth > MAX_DEPTH)
        stop(reader, "its elements are nested too deeply");
    else if (reader->tree_bytes > MAX_TREE_BYTES)
        stop(reader, "it has too many elements; export fewer problems at a time");
}

static void on_end(void *context, const char *name)
{
    struct tree_builder *reader = context;

    (void)name;
    reader->open->end = reader->text_bytes;
    reader->closed = reader->open;
    reader->open = reader->open->parent;
    reader->depth--;
}

static void on_text(void *context, const char *bytes, int length)
{
    struct tree_builder *reader = context;

    reader->text_bytes += (int64_t)fwrite(bytes, 1, (size_t)length, reader->texts);
}

static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_declarations)
{
    (void)name, (void)system_id, (void)public_id;
    if (has_declarations)
        stop(context, "its DOCTYPE has declarations, such as entities, which are not read");
}

static void on_unknown_entity(void *context, const char *name, int is_parameter)
{
    (void)name, (void)is_parameter;
    stop(context, "it uses an entity that is not one of XML's own");
}

static bool parse(struct tree_builder *reader, const char *bytes, size_t length,
                  struct error *error)
{
    XML_Parser parser = reader->parser;

    reader->fed_bytes += (int64_t)length;
    if (XML_Parse(parser, bytes, (int)length, length == 0) != XML_STATUS_OK)
        return error_set(error, "line %lu: %s", (unsigned long)XML_GetCurrentLineNumber(parser),
                         reader->fault ? reader->fault : XML_ErrorString(XML_GetErrorCode(parser)));
    return !length || XML_GetCurrentByteIndex(parser) >= reader->fed_bytes - MAX_MARKUP_BYTES ||
           XML_GetCurrentByteIndex(parser) < 0 ||
           error_set(error, "a tag or a comment is longer than 1 MiB");
}

static bool on_piece(void *context, const char *bytes, size_t length, struct error *error)
{
    return length == 0 || parse(context, bytes, length, error);
}

static void release_elements(void *first)
{
    for (struct xml_element *element = first, *next; element; element = next) {
        next = element->next;
        release_elements(element->first);
        free(element);
    }
}

static void close_file(void *file)
{
    fclose(file);
}

const struct xml_element *xml_read(struct foreign_problem *owner, const char *path)
{
    struct tree_builder reader = {.owner = owner, .parser = allocated(XML_ParserCreate(NULL))};
    struct error error;
    bool ok;

    reader.texts = foreign_keep(owner, fopen(foreign_new_path(owner), "w+e"), close_file);
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
    XML_SetSkippedEntityHandler(reader.parser, on_unknown_entity);
    if (!reader.texts)
        ok = error_errno(&error, "cannot write in %s", owner->scratch);
    else if (file_size(path) > package_archive_limits.total_bytes)
        ok = error_set(&error, "it is larger than 1 GiB; export fewer problems at a time");
    else
        ok = file_stream(path, on_piece, &reader, &error) && parse(&reader, "", 0, &error) &&
             ((fflush(reader.texts) == 0 && !ferror(reader.texts)) ||
              error_errno(&error, "cannot write in %s", owner->scratch));
    XML_ParserFree(reader.parser);
    foreign_keep(owner, reader.root, release_elements);
    if (!ok)
        foreign_refuse(owner, "%s: %s", name_base(path), error.text);
    return ok ? reader.root : NULL;
}

/* By its text alone, so that a damaged document is recognised, and its fault is reported. */
bool xml_has_root(const char *path, const char *name)
{
    char head[4 * KIB];
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(head, 1, sizeof head - 1, file) : 0;

    if (file)
        fclose(file);
    head[length] = '\0';
    const char *tag = strchr(head, '<');

    while (tag && (tag[1] == '?' || tag[1] == '!'))
        tag = strchr(tag + 1, '<');
    return tag && strcspn(tag + 1, " \t\r\n/>") == strlen(name) &&
           strncmp(tag + 1, name, strlen(name)) == 0;
}

static const struct xml_element *find_from(const struct xml_element *element, const char *name)
{
    while (element && !text_equal(element->name, name))
        element = element->next;
    return element;
}

const struct xml_element *xml_child(const struct xml_element *parent, const char *name)
{
    return parent ? find_from(parent->first, name) : NULL;
}

const struct xml_element *xml_next(const struct xml_element *element)
{
    return element ? find_from(element->next, element->name) : NULL;
}

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

const char *xml_attribute(const struct xml_element *element, const char *name)
{
    for (const char *key = element ? after(element->name) : ""; *key; key = after(after(key)))
        if (text_equal(key, name))
            return after(key);
    return NULL;
}

const char *xml_text(struct foreign_problem *problem, const struct xml_element *element)
{
    if (!element)
        return NULL;
    size_t length = (size_t)(element->end - element->start);

    if (length > FOREIGN_MAX_TEXT_BYTES) {
        foreign_refuse(problem, "<%s> has more than 8 MiB of text", element->name);
        return "";
    }
    char *text = foreign_keep(problem, xcalloc(length + 1, 1), free);

    if (pread(element->texts, text, length, element->start) != (ssize_t)length)
        foreign_refuse(problem, "cannot read <%s> back: %s", element->name, strerror(errno));
    return text;
}

const char *xml_store(struct foreign_problem *problem, const struct xml_element *element)
{
    if (!element || problem->refusal)
        return NULL;
    const char *path = foreign_new_path(problem);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    char piece[PIECE_BYTES];
    bool ok = fd >= 0;

    for (int64_t at = element->start; ok && at < element->end; at += PIECE_BYTES) {
        size_t length = (size_t)MIN(PIECE_BYTES, element->end - at);

        ok = pread(element->texts, piece, length, at) == (ssize_t)length &&
             file_write_all(fd, piece, length);
    }
    if ((fd >= 0 && close(fd) != 0) || !ok)
        foreign_refuse(problem, "cannot write %s: %s", path, strerror(errno));
    return path;
}
