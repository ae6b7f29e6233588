/* The target of `tracewire demo`. Its input is only time, a byte for each millisecond, so it is not among
 * tw_formats: no file may be read as it. */
#pragma once

#include "decode/decoder.h"

extern const struct tw_format tw_simulated_format;
