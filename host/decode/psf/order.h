/* Puts the events of several cores in time order. Each core's own are in order, but a recorder that buffers
 * them sends one core's at a time. */
#pragma once

#include "decode/psf/run.h"

struct tw_psf_order {
    struct tw_psf_run *run;
    const struct tw_psf_header *header;
    bool holds_all; /* until it is drained */
    size_t count;
    GQueue cores[TW_PSF_MAX_CORES];
};

void tw_psf_order_add(struct tw_psf_order *order, const struct tw_psf_event *event);

/* Move the events that are held of one core, which are not yet on the others' clock. */
void tw_psf_order_shift(struct tw_psf_order *order, unsigned core, uint64_t ticks);

/* Hand on, or drop, all that is held. */
void tw_psf_order_drain(struct tw_psf_order *order);
void tw_psf_order_clear(struct tw_psf_order *order);
