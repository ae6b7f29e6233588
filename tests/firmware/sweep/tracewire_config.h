/* The smallest lane, so that it fills and laps often. */
#include "board_map.h"

#define TW_BLOCK_SIZE 256
#define LANE_SIZE 1024
#define TW_BUFFER_SIZE (TW_LANES * LANE_SIZE)
#define TW_URGENT_BUFFER_SIZE LANE_SIZE
#define TW_NAME_SLOTS 3

#ifndef TW_CLOCK_FUNCTION
#define TW_CLOCK_ADDRESS BOARD_COUNTER
#endif
