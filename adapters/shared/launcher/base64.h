/* Unpadded base64url, as a stream. */
#pragma once

#include <stdio.h>

#include "adapters/shared/launcher/span.h"

void base64_encode(struct span from, FILE *to);

/* Stops after the next space. */
void base64_decode(FILE *from, FILE *to);
