/* Zephelin samples a region of memory as a plain counter with the arguments `used` and `size`. */
#pragma once

#include "analysis/kernel/sheet.h"

enum tw_region {
    TW_NO_REGION,
    TW_REGION_STACK,
    TW_REGION_HEAP,
};

enum tw_region tw_region_of(struct tw_sheet *sheet, tw_id track);
