/* Turns the CTF that `convert` writes back into the model, in place of decode/zephyr's mapper. All becomes
 * one run, whose tracks bear the names of their runs if there were several. */
#pragma once

#include "decode/ctf/metadata.h"

/* NULL unless the metadata is of such a trace. */
struct tw_restorer *tw_restorer_new(const struct tw_decoder_setup *setup,
                                    const struct tw_ctf_metadata *metadata);
void tw_restorer_free(struct tw_restorer *restorer);

struct tw_ctf_visitor tw_restorer_visitor(struct tw_restorer *restorer);

/* The input has had `size` bytes by now. */
void tw_restorer_count_bytes(struct tw_restorer *restorer, uint64_t size);
