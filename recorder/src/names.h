/* The names of threads and of kernel objects, kept so that a host that joins late still learns them. */
#ifndef TRACEWIRE_NAMES_H
#define TRACEWIRE_NAMES_H

#include "../include/tracewire/tracewire.h"

/* The threads' come first. */
#define TW__NAME_SLOTS (TW_NAME_SLOTS + TW_OBJECT_NAME_SLOTS)

/* For a port to an RTOS: tw_thread_name(), for a kernel object. It is kept in TW_OBJECT_NAME_SLOTS. */
void tw__object_name(uint32_t handle, const char *name);

/* Send the name in one slot again. Consecutive turns go through them all. */
void tw__names_repeat(uint32_t turn);
void tw__names_repeat_all(void);

TW__INLINE uint32_t tw__name_tag(uint32_t slot)
{
    return TW_OBJECT_NAME_SLOTS > 0 && slot >= TW_NAME_SLOTS ? TW_TAG_OBJECT_NAME : TW_TAG_THREAD_NAME;
}

#endif
