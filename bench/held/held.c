/* Fills a black box with plain zones, and then dumps it after each event of two more blocks. */
#include <tracewire/file.h>

#include "board.h"

extern const uint8_t tw_black_box[TW_BUFFER_SIZE];

static struct tw_semihost file = {.path = "dumps.bin"};

static void dump_if(bool is_full)
{
    if (is_full) {
        tw_semihost_write(&file, tw_black_box, TW_BUFFER_SIZE);
    }
}

int main(void)
{
    tw_semihost_open(&file);
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ});
    for (uint32_t bytes = 0; bytes < 2 * TW_BUFFER_SIZE + 2 * TW_BLOCK_SIZE; bytes += 16) {
        TW_ZONE_BEGIN("zone");
        dump_if(bytes >= 2 * TW_BUFFER_SIZE);
        TW_ZONE_END();
        dump_if(bytes >= 2 * TW_BUFFER_SIZE);
    }
    return 0;
}
