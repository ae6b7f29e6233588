/* The Trace Event Format: Chrome's JSON, plain or gzipped. docs/tef.md has the rules.
 *
 * Events may stand in any order, so the sink hears nothing until the input has ended. The text goes through
 * gunzip, json, parser and phases; then import passes the sorted events through pairs and lanes. */
#pragma once

#include "decode/decoder.h"

extern const struct tw_format tw_tef_format;

/* As the format's `open`, with the bytes of memory that each of three sorts takes before it uses the disk. */
struct tw_decoder *tw_tef_open(const struct tw_decoder_setup *setup, size_t sort_memory,
                               struct tw_error *err);
