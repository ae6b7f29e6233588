/* The black box of a service: the blocks as its threads left them. */
#pragma once

#include "decode/service/run.h"

/* The size of the whole box that these bytes begin, which are a struct tw_lx_box or more; 0 on failure. */
size_t tw_service_box_size(const char *source, const uint8_t *bytes, struct tw_error *err);

/* `size` may be less than the whole. */
bool tw_service_box_read(const struct tw_decoder_setup *setup, const struct tw_service_elf *elf,
                         const uint8_t *bytes, size_t size, struct tw_error *err);
