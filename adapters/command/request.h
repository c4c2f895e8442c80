/* What an executor is asked. */
#pragma once

#include "adapters/adapter.h"
#include "protocol/base/json.h"

/* All but the sources. */
json_object *command_describe_execution(const struct execution *execution);
NEVER_NULL json_object *command_describe_ticket(const struct ticket *ticket);
