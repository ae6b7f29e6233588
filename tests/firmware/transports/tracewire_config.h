#include "../../../examples/mps2/tracewire_config.h"

#define TW_CONTROL 1
#define TW_FRAME_SIZE 1460
#define TW_ITM_ADDRESS 0x70000000u /* see itm_model.c */
