/* What the user wants of a recorder, from the command line or the viewer. */
#pragma once

#include "base/settings.h"
#include "symbols/sites.h"

/* clang-format off */
#define TW_NATIVE_WISH_SETTINGS                                                                             \
    {"recording", "on|off|keep", "start or stop the target's recorder, or do not even start one that asks"}, \
    {"target-level", "LEVEL", "have the target record only from this level up"},                            \
    {"enable", "CATEGORIES", "switch these on in the target: names or numbers with commas between, or all"}, \
    {"disable", "CATEGORIES", "switch these off; of the two, the later wins"}
/* clang-format on */

#define TW_NATIVE_MAX_CATEGORY (31 - TW_FILTER_CATEGORY_SHIFT)

enum tw_native_recording {
    TW_RECORDING_AS_IT_ASKS,
    TW_RECORDING_ON,
    TW_RECORDING_OFF,
    TW_RECORDING_KEEP,
};

/* Zero-initialise it. */
struct tw_native_wishes {
    enum tw_native_recording recording;
    uint32_t filter_mask, filter; /* the bits that the user has an opinion on, and their values */
};

/* Take one setting; one of another name changes nothing. `sites` may be NULL. */
TW_MUST_CHECK bool tw_native_wish(struct tw_native_wishes *wishes, const struct tw_sites *sites,
                                  const char *name, const char *value, struct tw_error *err);

/* NULL if it has none. */
const char *tw_native_category_name(const struct tw_sites *sites, uint32_t category);
