/* What each format's file gives to the table in formats.c. */
#pragma once

#include "adapters/formats/foreign_files.h"
#include "adapters/formats/xml.h"

/* A problem is either a folder, or an element of an XML file. */
struct problem_format {
    const char *name;

    bool (*recognises)(struct foreign_problem *problem);
    void (*read)(struct foreign_problem *problem);

    const char *root, *item;
    const char *item_type; /* the `type` that an item must have; may be NULL */
    void (*read_item)(struct foreign_problem *problem, const struct xml_element *item);
};

extern const struct problem_format coderunner_format, dmoj_format, fps_format, kattis_format,
    plain_format, polygon_format, qingdao_format, sinol_format;
