/* Finds and reads the problems at a path, in whatever format they are. It blocks. */
#pragma once

#include "adapters/formats/foreign.h"

struct problem_search {
    const char *scratch; /* an existing folder; what the search puts there, it removes */

    /* Gets each problem, also one that is refused, which lasts until it returns. False ends the
     * search. */
    bool (*found)(void *context, struct foreign_problem *problem);
    void *context;
    bool is_quiet; /* about what it leaves out */

    size_t done;  /* the problems before this one */
    size_t known; /* those, and the places that are yet to be searched; the caller counts `path` */
};

/* `path` is a problem's folder, an archive, an XML export, or a folder of any of these. Where there
 * is no problem at all, one that is refused says so. False if `found` has ended the search. */
bool formats_search(struct problem_search *search, const char *path);
