/* A task that works now and then. The black box is read seconds after its first zone, and again once it
 * holds only a few milliseconds. */
#include "../black_box/dump.h"
#include "FreeRTOS.h"
#include "task.h"

static void worker(void *unused)
{
    (void)unused;
    for (int round = 0; round < 20; round++) {
        TW_ZONE_BEGIN("work");
        board_work_us(100);
        TW_ZONE_END();
        vTaskDelay(50);
    }
    vTaskDelay(1000);
    dump();
    for (int round = 0; round < 200; round++) {
        TW_ZONE("busy");
    }
    vTaskDelay(5);
    dump();
    board_exit(0);
}

int main(void)
{
    xTaskCreate(worker, "Worker", 256, NULL, 2, NULL);
    vTaskStartScheduler();
    return 1;
}
