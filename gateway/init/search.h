/* Finds what is at an address. People paste the address of a page as readily as that of a site, so
 * the questions are put at its path, and then at each shorter one. Without a scheme it tries https
 * and then http. It follows a redirect only to the same path on the same host, and never from https
 * to http. */
#pragma once

#include "adapters/adapter.h"
#include "adapters/recogniser.h"
#include "gateway/export/foreground.h"
#include "gateway/init/address.h"

/* Owns its members. */
struct find {
    struct address address;        /* as it was given */
    const struct adapter *adapter; /* NULL for the Server */
    char *url;
    struct sighting sighting;
};

/* Each fills in the rest of a find that has its `address`. */
bool search_for_server(struct foreground *foreground, struct find *find, struct error *error);
bool search_for_judge(struct foreground *foreground, struct find *find, struct error *error);

void find_clear(struct find *find);
