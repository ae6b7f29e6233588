/* Sites whose numbers take three bytes on the wire. This file is linked last, so no other site does. */
#include "sweep.h"

__asm__(TW__IN_SECTION(TW__ZONE_NUMBERS, ".fill 20000\n") TW__IN_SECTION(TW__SITE_NUMBERS, ".fill 20000\n"));

void record_far_sites(void)
{
    count_attempts(3);
    TW_ZONE("far zone");
    TW_FRAME_MARK("far frames");
}
