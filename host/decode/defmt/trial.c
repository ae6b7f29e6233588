#include "decode/defmt/trial.h"

#include <glib.h>

#define PERSISTENT 3 /* failures of one index, without a success, that chance does not explain */

bool tw_defmt_trial_add(struct tw_defmt_trial *trial, const uint16_t *index, bool is_good)
{
    if (index != NULL) {
        unsigned place = 0;
        while (place < trial->index_count && trial->indices[place].index != *index) {
            place++;
        }
        trial->index_count = MAX(trial->index_count, place + 1);
        trial->indices[place].index = *index;
        trial->indices[place].good += is_good;
        trial->indices[place].bad += !is_good;
    }
    trial->good += is_good;
    trial->bad += !is_good;
    return trial->good + trial->bad == TW_DEFMT_TRIAL_FRAMES;
}

enum tw_defmt_fit tw_defmt_trial_judge(const struct tw_defmt_trial *trial)
{
    unsigned persistent = 0;
    for (unsigned i = 0; i < trial->index_count; i++) {
        if (trial->indices[i].good == 0 && trial->indices[i].bad >= PERSISTENT) {
            persistent += trial->indices[i].bad;
        }
    }
    if (trial->bad > trial->good || persistent > (trial->good + trial->bad) / 4) {
        return TW_DEFMT_MISFITS;
    }
    return persistent > 0 ? TW_DEFMT_FITS_IN_PART : TW_DEFMT_FITS;
}
