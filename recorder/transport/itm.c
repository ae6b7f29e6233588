#include "../include/tracewire/itm.h"

#if TW_ENABLED && TW__ON_TARGET && defined(__arm__)

#define REGISTER(offset) (*(volatile uint32_t *)(TW_ITM_ADDRESS + (offset)))
#define PORTS_ENABLED REGISTER(0xe00u)
#define CONTROL REGISTER(0xe80u)
#define CONTROL_ENABLED 1u
#define PORT_HAS_ROOM 1u
#define PORT_COUNT 32

size_t tw_itm_write(void *itm, const uint8_t *bytes, size_t size)
{
    uint32_t number = ((const struct tw_itm *)itm)->port;
    if (number >= PORT_COUNT) {
        return SIZE_MAX;
    }
    if ((CONTROL & CONTROL_ENABLED) == 0 || (PORTS_ENABLED >> number & 1) == 0) {
        return 0;
    }

    /* A write of any width costs one more byte on the wire. */
    volatile uint32_t *port = &REGISTER(4 * number);
    size_t sent = 0;
    while (sent < size && (*port & PORT_HAS_ROOM) != 0) {
        const uint8_t *at = bytes + sent;
        if (size - sent >= 4) {
            *port = at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
            sent += 4;
        } else if (size - sent >= 2) {
            *(volatile uint16_t *)port = (uint16_t)(at[0] | at[1] << 8);
            sent += 2;
        } else {
            *(volatile uint8_t *)port = at[0];
            sent += 1;
        }
    }
    return sent;
}

#endif
