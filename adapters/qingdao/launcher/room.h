/* How much one request can carry back. QingdaoU limits the size of every file that the launcher and
 * its children write, the report included, and a request pays for a higher limit with padding. So
 * it asks for little, and for the full room only when the launcher says that it must. */
#pragma once

#include <stdint.h>

/* No further run starts once the report, with the program that may follow, is longer than this. */
#define ROOM_BEFORE_LAST_RUN_BYTES (INT64_C(4) << 20)

/* A report of this size holds the largest output after that, or the largest program. */
#define ROOM_FULL_BYTES (INT64_C(69) << 20)

/* No further run starts after this time, since a request cannot be cancelled. */
#define ROOM_LAST_START_MS 10000

/* The launcher's exit code if its report, which is sound, ends before a step that did not fit. */
#define ROOM_EXHAUSTED 75
