/* A secret that is kept in a file of its own. */
#pragma once

#include "gateway/config/entry.h"

/* The one line of the file that the entry names. The caller frees it. */
char *secret_read_file(const struct entry *entry);
