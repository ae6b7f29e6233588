/* A priority inversion in every round, until a black box has lost the events that gave the priorities. */
#include "../black_box/dump.h"
#include "FreeRTOS.h"
#include "semphr.h"
#include "task.h"

static SemaphoreHandle_t lock;
static TaskHandle_t urgent_task;

static void urgent(void *unused)
{
    (void)unused;
    for (;;) {
        vTaskSuspend(NULL);
        xSemaphoreTake(lock, portMAX_DELAY);
        xSemaphoreGive(lock);
    }
}

static void holder(void *unused)
{
    (void)unused;
    for (int round = 0; round < 60; round++) {
        xSemaphoreTake(lock, portMAX_DELAY);
        vTaskResume(urgent_task);
        board_work_us(2000);
        xSemaphoreGive(lock);
    }
    dump();
    board_exit(0);
}

int main(void)
{
    lock = xSemaphoreCreateMutex();
    vQueueAddToRegistry(lock, "Lock");
    xTaskCreate(urgent, "Urgent", 256, NULL, 5, &urgent_task);
    xTaskCreate(holder, "Holder", 256, NULL, 2, NULL);
    vTaskStartScheduler();
    return 1;
}
