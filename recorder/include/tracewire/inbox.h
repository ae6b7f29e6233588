/* Holds the bytes that an interrupt receives from the host, until the drain reads them. */
#ifndef TRACEWIRE_INBOX_H
#define TRACEWIRE_INBOX_H

#include "tracewire.h"

/* A power of two up to 128. The longest command has 47 bytes. */
#ifndef TW_INBOX_SIZE
#define TW_INBOX_SIZE 64
#endif
#if TW_INBOX_SIZE < 2 || TW_INBOX_SIZE > 128 || (TW_INBOX_SIZE & (TW_INBOX_SIZE - 1)) != 0
#error "Tracewire: TW_INBOX_SIZE must be a power of two from 2 to 128"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Zero-initialise it. */
struct tw_inbox {
    volatile uint8_t put, taken;
    volatile uint8_t bytes[TW_INBOX_SIZE];
};

#if TW_ENABLED
/* Call it from one context only. A byte that does not fit is dropped, and its command then fails its CRC. */
void tw_inbox_put(struct tw_inbox *inbox, uint8_t byte);

/* A tw_read_function whose context is a `struct tw_inbox`. */
size_t tw_inbox_read(void *inbox, uint8_t *bytes, size_t size);
#else
#define tw_inbox_put(inbox, byte) TW__NOTHING("", inbox, byte)
#define tw_inbox_read NULL
#endif

#ifdef __cplusplus
}
#endif

#endif
