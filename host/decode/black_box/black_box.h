/* The recorder's black box, wherever it turns up. docs/black-box-format.md gives every byte. */
#pragma once

#include "decode/decoder.h"

extern const struct tw_format tw_black_box_format;

/* Whether these first bytes are those of an ELF core file, which is a dump and not a program. */
bool tw_is_core_file(const uint8_t *bytes, size_t size);
