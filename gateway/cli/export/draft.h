/* A problem as AlgoJudge is to have it. The same problem always gives the same draft, which
 * is how both the Client's importer and a later push know it again. */
#pragma once

#include "adapters/grader.h"
#include "protocol/base/sha256.h"
#include "protocol/base/text.h"

#define SLUG_MAX_LENGTH 32 /* the Server's */
#define SLUG_ALPHABET TEXT_ALPHANUMERIC "-_"

/* A version with another note is a manager's work, so this text must never change. */
#define DRAFT_NOTE "Exported by aj-gateway"

enum draft_part {
    DRAFT_CONTENT,    /* content.md */
    DRAFT_ATTACHMENT, /* what content.md refers to */
    DRAFT_PACKAGE,
    DRAFT_EXAMPLES,
    DRAFT_FILE_COUNT
};

struct draft_file {
    const char *name; /* NULL if the draft has no such file */
    const char *media_type;
    char *path; /* named by its checksum */
    struct sha256 sha256;
};

/* Every name that the attachment can have. NULL ends the list. */
extern const char *const draft_attachment_names[];

struct draft {
    char slug[SLUG_MAX_LENGTH + 1];
    char *name;
    const char *type;
    bool external;
    json_object *props;

    enum statement_format format;
    struct draft_file files[DRAFT_FILE_COUNT];
};

/* The same for every problem of one export. */
struct draft_setup {
    const char *judge;  /* the backend or group */
    const char *prefix; /* of the slugs; may be NULL */
    const char *type;
    bool external;
};

/* All but the files. */
void draft_init(struct draft *draft, const struct draft_setup *setup,
                const struct catalog_entry *entry);

/* Makes the files in `folder`, and uses the statement's own file up. */
bool draft_add_statement(struct draft *draft, const struct catalog_entry *entry,
                         const struct statement *statement, const char *folder,
                         struct error *error);

/* Takes a ZIP as DRAFT_PACKAGE or DRAFT_EXAMPLES, and moves it into `folder`. */
bool draft_add_archive(struct draft *draft, enum draft_part part, const char *path,
                       const char *folder, struct error *error);

/* slug, name, type and external, which the bundle and the API spell alike. */
NEVER_NULL json_object *draft_describe(const struct draft *draft);

/* The files stay on disk. */
void draft_clear(struct draft *draft);
