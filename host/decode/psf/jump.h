/* What it means when an event's counter is not the next. The counter and the clock both wrap, so a target
 * that restarts and whose header is lost looks much like one that has lost many events. */
#pragma once

#include "decode/psf/preamble.h"

/* Between two events of one core. */
struct tw_psf_jump {
    uint16_t from_counter, to_counter;
    uint32_t counter_wrap;
    uint64_t from_phase, to_phase;
    bool spans_break;   /* bytes between them were damaged, or the link dropped */
    bool ends_in_start; /* the second is the event with which tracing starts */
};

enum tw_psf_jump_kind {
    TW_PSF_LOSS,
    TW_PSF_DOUBTFUL_LOSS, /* a restart would look the same */
    TW_PSF_RESTART,
};

enum tw_psf_jump_kind tw_psf_judge_jump(const struct tw_psf_header *header, const struct tw_psf_jump *jump);
