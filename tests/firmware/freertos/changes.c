/* Calls that change a task or an object under the feet of others. */
#include "FreeRTOS.h"
#include "event_groups.h"
#include "queue.h"
#include "semphr.h"
#include "task.h"

static SemaphoreHandle_t lock;
static QueueHandle_t emptied, refilled;
static EventGroupHandle_t flags;

static void tell_priority(void)
{
    board_work_us(100);
    TW_LOG_INFO("priority %u", (unsigned)uxTaskPriorityGet(NULL));
    board_work_us(100);
}

static void holder(void *unused)
{
    (void)unused;
    xSemaphoreTake(lock, portMAX_DELAY);
    vTaskDelay(10);
    tell_priority();
    vTaskPrioritySet(NULL, 3);
    tell_priority();
    xSemaphoreGive(lock);
    tell_priority();

    xSemaphoreTake(lock, portMAX_DELAY);
    vTaskDelay(20);
    vTaskPrioritySet(NULL, 6); /* above the inherited one, which V10 keeps and V11 does not */
    tell_priority();
    xSemaphoreGive(lock);
    tell_priority();
    vTaskSuspend(NULL);
}

static void urgent(void *unused)
{
    (void)unused;
    for (int round = 0; round < 2; round++) {
        vTaskDelay(5);
        xSemaphoreTake(lock, portMAX_DELAY);
        xSemaphoreGive(lock);
    }
    xEventGroupWaitBits(flags, 1, pdTRUE, pdTRUE, portMAX_DELAY);
    for (int n = 0; n < 3; n++) {
        xQueueSend(refilled, "", portMAX_DELAY); /* the last waits for the reset */
    }
    vTaskSuspend(NULL);
}

static void boss(void *unused)
{
    (void)unused;
    vTaskDelay(60);
    vEventGroupDelete(flags);
    for (int n = 0; n < 3; n++) {
        xQueueSend(emptied, "", 0);
    }
    xQueueReset(emptied);
    xQueueReset(refilled);
    board_print("Emptied", uxQueueMessagesWaiting(emptied));
    board_print("Refilled", uxQueueMessagesWaiting(refilled));
    board_print("major_version", tskKERNEL_VERSION_MAJOR);
    vTaskDelay(20);
    while (tw_flush()) {
    }
    board_exit(0);
}

int main(void)
{
    lock = xSemaphoreCreateMutex();
    emptied = xQueueCreate(4, 1);
    refilled = xQueueCreate(2, 1);
    flags = xEventGroupCreate();
    vQueueAddToRegistry(emptied, "Emptied");
    vQueueAddToRegistry(refilled, "Refilled");
    xTaskCreate(holder, "Holder", 256, NULL, 2, NULL);
    xTaskCreate(urgent, "Urgent", 256, NULL, 5, NULL);
    xTaskCreate(boss, "Boss", 256, NULL, 4, NULL);
    vTaskStartScheduler();
    return 1;
}
