/* Nothing on the wire names the firmware, so an ELF is judged by how the first frames fit it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TW_DEFMT_TRIAL_FRAMES 64

/* Zero-initialise before use. */
struct tw_defmt_trial {
    unsigned good, bad;
    struct {
        uint16_t index;
        unsigned good, bad;
    } indices[TW_DEFMT_TRIAL_FRAMES];
    unsigned index_count;
};

enum tw_defmt_fit {
    TW_DEFMT_FITS,
    TW_DEFMT_FITS_IN_PART, /* some statements never do */
    TW_DEFMT_MISFITS,
};

/* `index` is NULL if the framing itself was bad. Returns whether that was the last frame that it takes. */
bool tw_defmt_trial_add(struct tw_defmt_trial *trial, const uint16_t *index, bool is_good);

enum tw_defmt_fit tw_defmt_trial_judge(const struct tw_defmt_trial *trial);
