/* The languages of `standard-io@1`, and how the official Runner builds them. */
#pragma once

#include <stdbool.h>

#include "protocol/base/clock.h"
#include "protocol/base/memory.h"

/* What a build may use. */
#define BUILD_TIME_MS (60 * SECOND_MS)
#define BUILD_MEMORY_BYTES (512 * MIB)
#define BUILD_LOG_BYTES (256 * KIB)
#define BUILD_PROGRAM_BYTES (64 * MIB)

#define UNOFFICIAL_PROCESSES 256 /* in place of RUN_PROCESSES */

/* What a family's tools make of a source's bytes. None but C#'s reads UTF-16. */
enum source_encoding {
    ENCODING_BYTES,   /* they take any, or say themselves which line they cannot read */
    ENCODING_UNICODE, /* the same, and UTF-16 too */
    ENCODING_UTF8,
    ENCODING_PYTHON3, /* UTF-8, unless the source declares another */
    ENCODING_PYTHON2, /* ASCII, unless the source declares another */
};

struct language_family {
    const char *name;          /* c, cpp or python, if it has official languages */
    const char *file_name;     /* what a source is called when it is built */
    const char *shown_path;    /* what diagnostics call it */
    const char *extensions[5]; /* with the dot; NULL ends the list */
    const char *library;       /* a flag that a compiler gets after the source, or NULL */
    enum source_encoding encoding;
    bool trips_on_bom; /* its tools refuse a byte order mark, or print it */
};

/* How a runtime is told to collect its garbage before the memory limit, and to let the stack use
 * that limit. Both texts are for `sh`, with the limit in $AJ_MEMORY_MIB, and may be empty. */
struct runtime {
    const char *settings;       /* commands that export variables, each with its semicolon */
    const char *options;        /* for the interpreter, after `settings` have run */
    bool aborts_without_memory; /* SIGABRT means that its heap is full */
};

struct language {
    const char *id;
    const char *label;
    const struct language_family *family;
    const char *tool; /* the compiler or interpreter; NULL with a configured `build_line` or none */
    const char *flags[5];          /* for a compiler; NULL ends the list */
    const struct runtime *runtime; /* NULL if it needs no telling; `start_line` has applied it */

    /* Only for a language that the official Runner lacks: two lines for `sh -c`, never from a
     * participant. In a folder with the family's `file_name`, the first leaves one file, `program`.
     * In a folder with that file, the second starts it, with the memory limit in $AJ_MEMORY_MIB.
     * Such a runtime may reserve far more address space than it uses, and start many threads.
     * Both are NULL if the configuration leaves the language to the judge. */
    const char *build_line;
    const char *start_line;
    bool unofficial;
};

extern const struct language official_languages[];
extern const size_t official_language_count;

/* By id or alias. NULL if it is unknown. */
const struct language *language_find(const char *id);

/* Those that the official Runner lacks and that need no description in the configuration: java,
 * pascal, go, rust, javascript, csharp, kotlin, php, python2 and ruby. Each is its own family. */
extern const struct language unofficial_languages[];
extern const size_t unofficial_language_count;

/* NULL if it is none of them. */
const struct language *language_find_unofficial(const char *id);

/* Of either list. */
const struct language *language_find_built_in(const char *id);

/* An unofficial language to model another on, by the extension of a source; NULL if none has it. */
const struct language *language_find_model(const char *file_name);
