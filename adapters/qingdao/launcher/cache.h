/* The pieces that the launcher keeps from one request to the next, since QingdaoU keeps none. They
 * lie beside the server's own work folders, which it empties when it starts. A piece that cannot be
 * kept, or is lost or changed, is only sent again. */
#pragma once

#include "adapters/shared/launcher/plan.h"

/* Takes the folder's path. The cache is empty and stays so if that cannot be opened. It gives
 * room back first if the disk is short of it. */
const struct piece_cache *cache_start(const char *path);

/* If pieces were offered, removes the least recently used until the rest are within the limit. */
void cache_trim(void);
