/* The Common Trace Format 1.8 as an input format: a stream or a folder, through the mapper to the sink. */
#pragma once

#include "decode/decoder.h"

extern const struct tw_format tw_ctf_format;
