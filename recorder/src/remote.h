/* The talk with the host: its commands in, and the status out. Only the drain calls these. */
#ifndef TRACEWIRE_REMOTE_H
#define TRACEWIRE_REMOTE_H

#include "control.h"

void tw__remote_start(const struct tw_setup *setup, uint32_t firmware);

/* Carry out the commands that have arrived. */
void tw__remote_listen(void);

/* Between frames: go on sending a status, if one is due. Returns whether part of it is still unsent. */
bool tw__remote_speak(bool is_drained);

/* Offer bytes to the transport, and return how many it took. */
TW__INLINE size_t tw__offer(const uint8_t *bytes, size_t size)
{
    size_t sent = tw__lanes[0].write(tw__lanes[0].write_context, bytes, size);
    if (sent > size) {
        tw__report(TW_PROBLEM_TRANSPORT_FAILED);
    }
    return sent;
}

#if TW_WATCH_SLOTS > 0
/* The words of a TW_COMMAND_WATCH, after its token. */
void tw__watch_command(const uint32_t *words, uint32_t count);
#endif

#endif
