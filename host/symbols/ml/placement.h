/* Finds where a firmware holds a TFLite model, which is what its inferences report as `model_id`. */
#pragma once

#include <glib.h>

#include "symbols/elf.h"

/* Append a uint64_t to `ids` for each copy of `model`, a valid flatbuffer. The ELF is searched first, then
 * the image at `image_path`, whose address comes from the .config or zephyr.dts beside it, or from the ELF.
 * `elf` may be NULL. Fails, saying why, if no copy can be placed. */
TW_MUST_CHECK bool tw__placement_find(GBytes *model, struct tw_elf *elf, const char *image_path, GArray *ids,
                                      struct tw_error *err);
