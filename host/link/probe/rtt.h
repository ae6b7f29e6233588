/* The host's end of one pair of RTT channels. */
#pragma once

#include <tracewire/internal/rtt_block.h>

#include "link/probe/locate.h"

extern const struct tw_quarry tw__rtt_quarry;

#define TW_RTT_UNSET UINT32_MAX

struct tw_rtt_reader {
    /* What the user wants; TW_RTT_UNSET leaves it to the channels' names. */
    uint32_t wanted_up, wanted_down, wanted_mode;
    const char *wanted_format; /* may be NULL */

    /* Of the last attachment. `up_address` is 0 before the first, and `down_address` if there is no way back.
     */
    uint32_t block_address, up_address, down_address;
    const char *format;        /* that the channel's name tells; may be NULL */
    uint32_t mode;             /* to keep the channel in; TW_RTT_UNSET to leave it */
    struct tw__rtt_channel up; /* as the last poll left it */
    uint32_t former_mode;
    uint32_t up_count, used_count; /* of the block's up channels */
};

TW_MUST_CHECK bool tw__rtt_init(struct tw_rtt_reader *rtt, const struct tw_link *link, struct tw_error *err);

/* Choose the channels of the control block at this address. `words` describes them, or says why there are
 * none. */
bool tw__rtt_attach(struct tw_rtt_reader *rtt, struct tw_debug_server *server, uint32_t address,
                    GString *words);

/* Append what the target has written. False if the channel is no longer as it was left, as after a reset, or
 * is no longer the one to read. */
bool tw__rtt_receive(struct tw_rtt_reader *rtt, struct tw_debug_server *server, GByteArray *out);

/* Returns how many bytes had room. With no way back, all are dropped. */
size_t tw__rtt_send(struct tw_rtt_reader *rtt, struct tw_debug_server *server, const uint8_t *bytes,
                    size_t size);

/* See that the target does not wait for a reader that has gone. */
void tw__rtt_detach(struct tw_rtt_reader *rtt, struct tw_debug_server *server);
