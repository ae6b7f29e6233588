/* Appends the box to dump.bin by semihosting, which takes no emulated time: a debugger's view of a halted
 * core. */
#ifndef DUMP_H
#define DUMP_H

#include "black_box/box.h"
#include "board.h"

/* What to do, which the test puts here. */
#define CHOICE BOARD_REGISTER(0x20100000u)

#define SEMIHOST_OPEN 1
#define SEMIHOST_WRITE 5
#define OPEN_TO_APPEND 9

static inline void dump_bytes(const volatile void *bytes, uint32_t size)
{
    static const char name[] = "dump.bin";
    static uint32_t file;
    if (file == 0) {
        file = board_semihost(SEMIHOST_OPEN,
                              (const uint32_t[]){(uint32_t)name, OPEN_TO_APPEND, sizeof name - 1});
    }
    board_semihost(SEMIHOST_WRITE, (const uint32_t[]){file, (uint32_t)bytes, size});
}

static inline void dump(void)
{
    dump_bytes(tw__box, tw__box->header.label.size);
}

#endif
