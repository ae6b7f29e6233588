/* mtime, unlike mcycle, is the same for every hart and counts during sleep. */
#include "board_map.h"

#define TW_CLOCK_ADDRESS BOARD_COUNTER
