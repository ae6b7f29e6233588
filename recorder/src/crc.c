#include "../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET
#include "frame.h"

uint32_t tw__crc(const uint32_t *words, const void *end)
{
    uint32_t crc = TW_WIRE_CRC_START;
    do {
        crc = tw_wire_crc(crc, *words++);
    } while ((const void *)words < end);
    return crc;
}

#endif
