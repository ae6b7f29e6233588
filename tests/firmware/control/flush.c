/* A flush that follows a drain which has left an urgent lane's young frame open, and had more in another. */
#include <tracewire/lanes.h>

#include "../file_transport.h"

int main(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = write_stream, .context = open_stream()});
    tw_thread_switch_in_lane(1, 1);
    TW_LOG_INFO("urgent");
    tw_thread_switch(0);
    for (int n = 0; n < 150; n++) {
        TW_LOG_INFO("plain %d", n);
    }
    tw_drain();
    board_print("had_more", tw_drain());
    while (tw_flush()) {
    }
    return 0;
}
