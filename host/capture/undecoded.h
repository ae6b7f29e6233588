/* The format of a source whose bytes are only saved or forwarded. It makes nothing of them. */
#pragma once

#include "decode/decoder.h"

extern const struct tw_format tw__undecoded_format;
