/* How much one request can carry back. QingdaoU limits the size of every file that the launcher and
 * its children write, the report included, and a request pays for a higher limit with padding. So
 * it asks for little, and for the full room only when the launcher says that it must. */
#pragma once

#include <stdint.h>

/* A report of this size holds the largest output after WIRE_FULL_BYTES, or the largest program. */
#define ROOM_FULL_BYTES (INT64_C(69) << 20)

/* The launcher's exit code if its report, which is sound, ends before a step that did not fit. */
#define ROOM_EXHAUSTED 75
