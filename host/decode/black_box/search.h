/* Looks for black boxes in an input both as it is and as Intel HEX. Neither can be taken for the other. */
#pragma once

#include "decode/black_box/finder.h"
#include "decode/black_box/hex.h"

struct tw_box_search {
    struct tw_box_finder in_bytes, in_hex;
    struct tw_hex_reader hex;

    /* During a feed: the first byte that `in_bytes` has not had, and its offset. */
    const uint8_t *unsearched;
    uint64_t searched;
};

/* `finder` has the callbacks, of which `unreadable` also hears of bad lines. The search must not be moved. */
void tw_box_search_start(struct tw_box_search *search, const struct tw_box_finder *finder);
void tw_box_search_feed(struct tw_box_search *search, const uint8_t *bytes, size_t size);

/* Hand on what is incomplete, and free everything. The search may be fed again. */
void tw_box_search_end(struct tw_box_search *search);
