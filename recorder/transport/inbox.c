#include "../include/tracewire/inbox.h"

#if TW_ENABLED && TW__ON_TARGET
#include "order.h"

void tw_inbox_put(struct tw_inbox *inbox, uint8_t byte)
{
    uint8_t put = inbox->put;
    if ((uint8_t)(put - inbox->taken) < TW_INBOX_SIZE) {
        inbox->bytes[put % TW_INBOX_SIZE] = byte;
        TW__IN_ORDER();
        inbox->put = (uint8_t)(put + 1);
    }
}

size_t tw_inbox_read(void *inbox, uint8_t *bytes, size_t size)
{
    struct tw_inbox *self = inbox;
    size_t got = 0;
    for (uint8_t taken = self->taken; got < size && taken != self->put; self->taken = ++taken) {
        TW__IN_ORDER();
        bytes[got++] = self->bytes[taken % TW_INBOX_SIZE];
        TW__IN_ORDER();
    }
    return got;
}

#endif
