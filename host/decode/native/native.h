/* The stream of Tracewire's own recorder. docs/wire-format.md gives every byte. */
#pragma once

#include "decode/decoder.h"

extern const struct tw_format tw_native_format;
