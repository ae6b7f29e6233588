/* The memory regions that one run of the target has reported, and what the build says of them. */
#pragma once

#include "symbols/build.h"

#define TW_MAX_REGIONS 65536 /* further ones are not named */

struct tw_regions;

/* The build must outlive the regions. */
struct tw_regions *tw_regions_new(const struct tw_build *build);
void tw_regions_free(struct tw_regions *regions);

/* Take in a zpl_memory event; `size` is used + unused. True if the documents below may have changed. */
bool tw_regions_note(struct tw_regions *regions, uint64_t address, uint64_t size);

bool tw_regions_is_empty(const struct tw_regions *regions);

/* The "memory_symbols" document, a new object from decimal address to name. NULL without an ELF, and before
 * the first region. */
json_t *tw_regions_symbols(const struct tw_regions *regions);

/* The "static_memory" document, a new integer: the bytes of RAM that the linker gave to anything but these
 * regions. NULL if tw_regions_symbols is, and without ram.json. */
json_t *tw_regions_static_memory(const struct tw_regions *regions);
