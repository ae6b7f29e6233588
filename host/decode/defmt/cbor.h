#pragma once

#include <glib.h>
#include <stdint.h>

/* Append a sequence of CBOR items in diagnostic notation, or else say that it is none, with its bytes. */
void tw_defmt_append_cbor(GString *out, const uint8_t *bytes, size_t size);
