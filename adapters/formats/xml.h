/* An XML document as a tree. Its text stays on disk, since an export has whole tests in it. Nothing
 * is fetched, and a document that declares or uses an entity of its own is refused. */
#pragma once

#include "adapters/formats/foreign.h"

struct xml_element {
    struct xml_element *parent, *first, *next;
    int texts;          /* the document's file of texts */
    int64_t start, end; /* of its own text in that file, with that of its children */
    char name[];        /* the names and values of its attributes follow, up to an empty name */
};

/* The root, which lasts as long as `owner`. On failure NULL, and `owner` is refused. */
const struct xml_element *xml_read(struct foreign_problem *owner, const char *path);

/* Whether a file's first element has this name. It reads no further. */
bool xml_has_root(const char *path, const char *name);

/* Each of these takes a NULL element, and then gives NULL. */
const struct xml_element *xml_child(const struct xml_element *parent, const char *name);
const struct xml_element *xml_next(const struct xml_element *element); /* of the same name */
const char *xml_attribute(const struct xml_element *element, const char *name);
const char *xml_text(struct foreign_problem *problem, const struct xml_element *element);

/* The path of a new file with the element's text, of any size. */
const char *xml_store(struct foreign_problem *problem, const struct xml_element *element);

#define XML_EACH(element, parent, name) \
    for (const struct xml_element *(element) = xml_child(parent, name); element; \
         (element) = xml_next(element))
