/* The number by which the host tells whether an ELF is this firmware's. */
#ifndef TRACEWIRE_IDENTITY_H
#define TRACEWIRE_IDENTITY_H

#include "frame.h"

/* clang-format off */

/* Values that only the linker knows: the count and sums of the sites (internal/site.h), the order of the
 * object files, and two addresses that move with the rest of the code and data. Naming the end of a section
 * also keeps it from --gc-sections. */
#define TW__IDENTITY_WORDS 11
#define TW__IDENTITY                                                                                        \
    ".long __stop_" TW_SECTION_SITES ", __stop_" TW_SECTION_IDENTITY "\n"                                   \
    ".long __stop_tracewire_sum0, __stop_tracewire_sum1, __stop_tracewire_sum2, 1b, " TW__BARE(1) "\n"      \
    ".irp k," TW__ORDER_SYMBOLS "\n.weak tw__order\\k\n.long tw__order\\k\n.endr\n"

/* The words stand once in flash and once in a section for the host. Use it in one place only. */
TW__INLINE uint32_t tw__firmware_id(void)
{
    /* This site also makes the sections exist in firmware that has no other. */
    TW__NOTE(TW_SITE_TAIL_CHAIN, TW_TAIL_CHAIN_TICKS, "");

    const uint32_t *words;
    TW__ASM("1: " TW__LOAD_32("2f") "\n"
            ".pushsection .rodata.tw__identity,\"a\"\n.balign 4\n2:\n" TW__IDENTITY ".popsection\n"
            TW__IN_SECTION(TW_SECTION_IDENTITY, TW__IDENTITY)
            : TW__INTO(words)
            : "i"(tw__lanes));

    return tw_wire_firmware_id(tw__crc(words, words + TW__IDENTITY_WORDS));
}

/* clang-format on */

#endif
