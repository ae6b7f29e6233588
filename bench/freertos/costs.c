/* The ticks that CALLS context switches take, and as many sends and receives. */
#include "FreeRTOS.h"
#include "queue.h"
#include "task.h"

static void yield_for_ever(void *unused)
{
    (void)unused;
    for (;;) {
        taskYIELD();
    }
}

static void measure(void *unused)
{
    (void)unused;
    QueueHandle_t queue = xQueueCreate(4, sizeof(uint32_t));
    BOARD_REGISTER(0xe000e010) = 0; /* no tick */

    uint32_t start = board_now();
    for (uint32_t i = 0; i < CALLS / 2; i++) {
        taskYIELD();
    }
    board_print("switch", board_now() - start);

    start = board_now();
    for (uint32_t i = 0, item = 0; i < CALLS; i++) {
        xQueueSend(queue, &i, 0);
        xQueueReceive(queue, &item, 0);
    }
    board_print("queue", board_now() - start);
    while (tw_flush()) {
    }
    board_exit(0);
}

int main(void)
{
    xTaskCreate(yield_for_ever, "other", 256, NULL, 7, NULL);
    xTaskCreate(measure, "measure", 256, NULL, 7, NULL);
    vTaskStartScheduler();
    return 1;
}
