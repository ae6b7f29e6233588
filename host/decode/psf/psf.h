#pragma once

#include "decode/decoder.h"

extern const struct tw_format tw_psf_format;
