/* Turns a box's contents into the frames that a stream would have brought. Lost blocks become lost frames. */
#pragma once

#include "decode/black_box/contents.h"
#include "decode/decoder.h"

/* `is_whole` says that no lane had more after its last block. */
bool tw_box_replay(const struct tw_box_contents *contents, const struct tw_box_header *header, bool is_whole,
                   struct tw_decoder *native, struct tw_error *err);
