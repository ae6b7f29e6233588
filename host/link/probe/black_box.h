/* Copies a black box out of the target's memory. */
#pragma once

#include "link/probe/locate.h"

extern const struct tw_quarry tw__black_box_quarry;

/* `words` describes the box, or says why there is none. The target is not written to. */
bool tw__black_box_read(struct tw_debug_server *server, uint32_t address, GByteArray *image, GString *words);
