/* ChaCha20 with a nonce of zero, so a key may hide only one text. The gateway's side is libsodium's
 * crypto_stream_chacha20(). */
#pragma once

#include "adapters/shared/launcher/span.h"

/* Enciphers or deciphers the span, in place. */
void chacha20_apply(struct span span, const uint8_t key[WIRE_KEY_BYTES]);
