/* A recording holds only what the client sent, and so not the protocol's number. Protocols number their
 * items differently, so the right one is that in which the items make sense. */
#pragma once

#include "decode/tracy/welcome.h"

/* `bytes` follow the welcome; with `all`, no more will. NO means that several protocols read them
 * differently and about as far. If none reads them all, one that gets much the furthest is taken. */
enum tw_tracy_match tw_tracy_guess(const struct tw_tracy_welcome *welcome, const uint8_t *bytes, size_t size,
                                   bool all, uint32_t *protocol);
