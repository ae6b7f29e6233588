/* QEMU has no DWT cycle counter, so the recorder reads the board's free-running counter. */
#include "board_map.h"

#define TW_CLOCK_ADDRESS BOARD_COUNTER
