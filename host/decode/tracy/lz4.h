/* The LZ4 block format. Tracy's streams are all short literals and short matches, on which liblz4 alone took
 * a quarter of what a zone may cost. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Bytes past the output's end that may be overwritten. */
#define TW_LZ4_SLACK 64

/* Expand a block to `out`. Matches may reach back to `history`. Returns the end of the output; NULL if the
 * block is malformed, or would pass `out_end`. */
uint8_t *tw_lz4_expand(const uint8_t *in, size_t size, const uint8_t *history, uint8_t *out,
                       const uint8_t *out_end);
