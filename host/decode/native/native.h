/* The stream of Tracewire's own recorder. docs/wire-format.md gives every byte. */
#pragma once

#include "decode/decoder.h"

extern const struct tw_format tw_native_format;

/* For a format that holds such frames in another shape: the runs bear its name, which must last. */
struct tw_decoder *tw_native_open_as(const char *format, const struct tw_decoder_setup *setup,
                                     struct tw_error *err);
