/* Runs a decoder into a sink that writes every call down as text. */
#pragma once

#include <glib.h>

#include "decode/decoder.h"

/* Feed `bytes` in pieces of 1 to `most` bytes, drawn from `seed`. A failure is the transcript's last line.
 * Of each run's tallies only the last is kept. Free the result with g_free. */
char *transcribe(const struct tw_format *format, struct tw_decoder_setup setup, const uint8_t *bytes,
                 size_t size, size_t most, uint32_t seed);
