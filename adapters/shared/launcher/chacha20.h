/* ChaCha20 with a nonce of zero, so a key may hide only one text. The gateway's side is libsodium's
 * crypto_stream_chacha20(). */
#pragma once

#include "adapters/shared/launcher/blake2b.h"
#include "adapters/shared/launcher/span.h"

/* Enciphers or deciphers a span, which is the same. The result is written from the start of `to`,
 * which may be that span, and is added to `hash` unless that is NULL. */
void chacha20_apply(struct span span, const uint8_t key[WIRE_KEY_BYTES], struct span to,
                    struct blake2b *hash);
