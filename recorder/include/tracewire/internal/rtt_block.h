/* An RTT control block, as a 32-bit target lays it out and probes read it. The host shares this header. */
#ifndef TRACEWIRE_INTERNAL_RTT_BLOCK_H
#define TRACEWIRE_INTERNAL_RTT_BLOCK_H

#include <stdint.h>

/* Equal offsets mean empty, and one byte always stays free. */
struct tw__rtt_channel {
    uint32_t name, buffer; /* addresses */
    uint32_t size;         /* 0 if the channel is unused */
    uint32_t written, read;
    uint32_t flags;
};

/* The channels to the host follow it, and then those from the host. */
struct tw__rtt_header {
    char id[16];
    uint32_t up_count, down_count;
};

/* What a writer does at a full buffer. */
#define TW__RTT_MODE_MASK 3u
#define TW__RTT_SKIP 0u
#define TW__RTT_TRIM 1u
#define TW__RTT_BLOCK 2u

/* A host that leaves clears the blocking mode. The second name tells the next host to set it again. */
#define TW__RTT_NAME "Tracewire"
#define TW__RTT_BLOCKING_NAME "Tracewire, blocking"

#endif
