/* A transport for a debug probe, which reads and writes ring buffers in RAM while the core runs. They are
 * laid out as RTT. Neither they nor the control block may be in a data cache. */
#ifndef TRACEWIRE_RTT_H
#define TRACEWIRE_RTT_H

#include "tracewire.h"

/* Define TW_RTT_SECTION to name the section of our own control block, and of an RTOS port's buffers. */
#ifdef TW_RTT_SECTION
#define TW__RTT_PLACE __attribute__((section(TW_RTT_SECTION)))
#else
#define TW__RTT_PLACE
#endif

/* How many channels our own control block has in each direction. */
#ifndef TW_RTT_CHANNELS
#define TW_RTT_CHANNELS 3
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What the drain does at a full buffer. Recording never waits in either mode: once the recorder's own buffer
 * is full too, events are dropped and counted. */
enum tw_rtt_mode {
    TW_RTT_SKIP,  /* return, and offer the rest next time */
    TW_RTT_BLOCK, /* wait for the probe, or until a host that leaves clears the mode */
};

/* Set the first group of fields, with the rest zero. */
struct tw_rtt {
    uint8_t *up_buffer; /* to the host */
    size_t up_size;
    uint32_t up_index;
    uint8_t *down_buffer; /* for commands; may be NULL */
    size_t down_size;
    uint32_t down_index;
    enum tw_rtt_mode mode;

    /* Called over and over while the drain blocks. It may sleep, and ends the wait by returning false. May be
     * NULL. */
    bool (*wait)(void);

    volatile void *up, *down; /* the channels */
};

#if TW_ENABLED
/* Set up our own control block, which probes find by its id or as `_SEGGER_RTT`. Call it once, before
 * tw_init(). It returns false if an index is too high, or a buffer has less than two bytes. */
bool tw_rtt_init(struct tw_rtt *rtt);

/* Instead, take channels of a block that other code has set up, such as `&_SEGGER_RTT`. It also returns false
 * if that block is not set up yet, or if one of the channels is in use. */
bool tw_rtt_init_beside(struct tw_rtt *rtt, void *control_block);

/* A tw_write_function and a tw_read_function whose context is a `struct tw_rtt`. */
size_t tw_rtt_write(void *rtt, const uint8_t *bytes, size_t size);
size_t tw_rtt_read(void *rtt, uint8_t *bytes, size_t size);
#else
#define tw_rtt_init(rtt) TW__RESULT(TW__NOTHING("", rtt); (bool)true)
#define tw_rtt_init_beside(rtt, block) TW__RESULT(TW__NOTHING("", rtt, block); (bool)true)
#define tw_rtt_write NULL
#define tw_rtt_read NULL
#endif

#ifdef __cplusplus
}
#endif

#endif
