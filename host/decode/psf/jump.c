#include "decode/psf/jump.h"

/* A clock that wraps faster may be anywhere after a replug, so how far it has moved tells nothing. */
#define SHORT_WRAP_SECONDS 4

enum tw_psf_jump_kind tw_psf_judge_jump(const struct tw_psf_header *header, const struct tw_psf_jump *jump)
{
    if (jump->ends_in_start) {
        return TW_PSF_RESTART;
    }
    if (jump->to_counter > jump->from_counter) {
        return TW_PSF_LOSS;
    }
    uint64_t wrap = tw_psf_wrap(header);
    uint32_t counts = jump->counter_wrap - (uint32_t)(jump->from_counter - jump->to_counter);
    uint64_t ticks = (jump->to_phase + wrap - jump->from_phase) % wrap;
    bool clock_tells = wrap / SHORT_WRAP_SECONDS > header->hz;

    /* A wrap is believed only where it is the shorter way round. A clock need not start at 0, so one that is
     * higher than before may have gone back too. */
    bool counter_is_far = counts > jump->counter_wrap / 2;
    bool clock_is_far = clock_tells && ticks > wrap / 2;
    bool clock_goes_back = clock_is_far || jump->to_phase <= jump->from_phase;
    if (jump->spans_break && (clock_is_far || (counter_is_far && (clock_goes_back || !clock_tells)))) {
        return TW_PSF_RESTART;
    }
    bool is_suspect = (jump->spans_break || clock_goes_back) && counts > jump->counter_wrap / 8;
    return counter_is_far || is_suspect ? TW_PSF_DOUBTFUL_LOSS : TW_PSF_LOSS;
}
