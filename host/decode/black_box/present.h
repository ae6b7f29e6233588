/* Shows one black box as a run: the native decoder gives the records their meaning, and this adds what only
 * the box can tell. */
#pragma once

#include "decode/black_box/image.h"
#include "decode/decoder.h"

/* `was_halted` says that the target stood still while the image was read. `*has_run` is set if it made one.
 */
bool tw_box_present(const struct tw_box_image *image, bool was_halted, const struct tw_decoder_setup *setup,
                    bool *has_run, struct tw_error *err);
