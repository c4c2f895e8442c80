/* Makes this gateway follow the operator's wishes and orders, which come through Redis. */
#pragma once

#include "gateway/daemon/parts.h"

/* Nothing is claimed from now until the wishes have been read. */
NEVER_NULL struct steering *steering_new(struct daemon *daemon);

/* Before the ledger is freed. */
void steering_free(struct steering *steering);

/* For when the ledger has opened. */
void steering_catch_up(struct steering *steering);
