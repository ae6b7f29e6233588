/* A transport into stream.bin by semihosting, which every board has and which takes no emulated time. */
#ifndef FILE_TRANSPORT_H
#define FILE_TRANSPORT_H

#include "board.h"

#define SEMIHOST_OPEN 1
#define SEMIHOST_WRITE 5
#define OPEN_TO_WRITE 5

static inline void *open_stream(void)
{
    static const char name[] = "stream.bin";
    return (void *)board_semihost(SEMIHOST_OPEN,
                                  (const uint32_t[]){(uint32_t)name, OPEN_TO_WRITE, sizeof name - 1});
}

static inline size_t write_stream(void *stream, const uint8_t *bytes, size_t size)
{
    board_semihost(SEMIHOST_WRITE, (const uint32_t[]){(uint32_t)stream, (uint32_t)bytes, size});
    return size;
}

#endif
