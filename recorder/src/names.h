/* Thread names, kept so that a host that joins late still learns them. */
#ifndef TRACEWIRE_NAMES_H
#define TRACEWIRE_NAMES_H

#include <stdint.h>

/* Send the name in one slot again. Consecutive turns go through them all. */
void tw__names_repeat(uint32_t turn);
void tw__names_repeat_all(void);

#endif
