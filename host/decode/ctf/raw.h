/* Reads the fields of an event that `is_raw`, in the form of its `numbers`. */
#pragma once

#include <glib.h>

#include "decode/ctf/event.h"
#include "decode/ctf/put.h"

static inline uint32_t tw__ctf_stretch(const struct tw_ctf_event *event)
{
    return event->values_size - event->cls->least_size;
}

static inline uint64_t tw_ctf_raw_integer(const struct tw_ctf_event *event, const struct tw_ctf_spot *spot)
{
    const uint8_t *at = event->values + spot->at + (tw__ctf_stretch(event) & spot->moves);
    return ((tw__ctf_load(at) & spot->mask) ^ spot->sign) - spot->sign;
}

static inline uint64_t tw_ctf_raw_text(const struct tw_ctf_event *event, const struct tw_ctf_spot *spot)
{
    uint64_t at = spot->at + (tw__ctf_stretch(event) & spot->moves);
    uint64_t room = spot->size + (tw__ctf_stretch(event) & spot->stretches);
    for (uint64_t size = 0; size < room; size += 8) {
        uint64_t zeros = tw__ctf_zeros_in(tw__ctf_load(event->values + at + size));
        if (zeros != 0) {
            return at << 32 | MIN(size + (uint64_t)__builtin_ctzll(zeros) / 8, room);
        }
    }
    return at << 32 | room;
}
