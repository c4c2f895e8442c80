/* One key of the configuration. A table of these says how a YAML map fills a struct, so that every
 * key gets the same checks and messages, whether it is the gateway's or an adapter's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each comment gives the type of the member that is filled. */
enum setting_type {
    SETTING_TEXT,        /* char *, not empty */
    SETTING_SECRET,      /* char *, one line; also given as <name>_file */
    SETTING_URL,         /* char *, http or https, without a final slash */
    SETTING_PATH,        /* char *, made absolute */
    SETTING_FILE,        /* char *, the same, and it must be readable */
    SETTING_INTEGER,     /* int64_t */
    SETTING_DECIMAL,     /* double; `min` and `max` are in thousandths */
    SETTING_DURATION,    /* int64_t, in milliseconds */
    SETTING_SIZE,        /* int64_t, in bytes */
    SETTING_BOOLEAN,     /* bool */
    SETTING_CHOICE,      /* an enum or int: the index in `choices` */
    SETTING_LIST,        /* struct string_list */
    SETTING_COMMAND,     /* struct string_list: argv, whose program must exist */
    SETTING_ENVIRONMENT, /* struct string_list: NAME=value */
    SETTING_ADDRESS,     /* char *, host:port */
    SETTING_RECORDS,     /* struct setting_records: a list of maps, not empty */
};

struct setting_records {
    void *items; /* each of `record_size`, and filled as `fields` says */
    size_t count;
};

struct setting {
    const char *name;
    enum setting_type type;
    bool required;
    size_t offset;
    const char *fallback;       /* the default as a user would write it; NULL leaves zero */
    int64_t min, max;           /* for a number; `max` is also the length of a text, unless 0 */
    const char *const *choices; /* NULL ends the list */

    /* For SETTING_RECORDS. The first field is a text that no two records share. */
    const struct setting *fields;
    size_t record_size;
};
