/* Thread names, kept so that a host that joins late still learns them. */
#ifndef TRACEWIRE_NAMES_H
#define TRACEWIRE_NAMES_H

/* Send the name in the next slot again. */
void tw__names_repeat_one(void);

#endif
