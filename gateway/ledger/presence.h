/* What dashboards read of the running gateways and their backends. These keys expire unless they
 * are written again, so a gateway that died drops out by itself. Nobody waits for these writes. */
#pragma once

#include "gateway/ledger/ledger.h"

#define PRESENCE_BEAT_MS (2 * SECOND_MS)

/* `fields` is a flat object of strings and integers. */
void presence_beat(struct ledger *ledger, json_object *fields);

/* `holders` are the slots that this instance holds on the backend. */
void presence_save_backend(struct ledger *ledger, const char *name, json_object *fields,
                           const struct string_list *holders);

/* Removes this instance at once. */
void presence_leave(struct ledger *ledger);
