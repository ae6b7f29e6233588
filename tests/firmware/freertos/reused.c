/* A task and a queue are replaced, at the same addresses, while events are being dropped. */
#include "FreeRTOS.h"
#include "queue.h"
#include "task.h"

static QueueHandle_t queue;

static void download(void *unused)
{
    (void)unused;
    for (;;) {
        ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
        TW_LOG_INFO("downloads");
        xQueueSend(queue, "", 0);
    }
}

static void upload(void *unused)
{
    (void)unused;
    for (;;) {
        ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
        TW_LOG_INFO("uploads");
        xQueueSend(queue, "", 0);
    }
}

/* It does not sleep, so that no tick is left out. */
static void spin(void *unused)
{
    (void)unused;
    for (;;) {
    }
}

static TaskHandle_t live(TaskFunction_t work, const char *name, const char *queue_name, int rounds)
{
    TaskHandle_t task = NULL;
    xTaskCreate(work, name, 192, NULL, 3, &task);
    queue = xQueueCreate(8, 1);
    vQueueAddToRegistry(queue, queue_name);
    vTaskDelay(40);
    for (int round = 0; round < rounds; round++) {
        xTaskNotifyGive(task);
        vTaskDelay(5);
    }
    return task;
}

static void boss(void *unused)
{
    (void)unused;
    TaskHandle_t task = live(download, "Download", "Old", 3);
    vTaskDelay(40);
    for (int n = 0; n < 2000; n++) {
        TW_ZONE("flood");
    }
    vQueueDelete(queue);
    vTaskDelete(task);
    live(upload, "Upload", "New", 5);
    while (tw_flush()) {
    }
    board_exit(0);
}

int main(void)
{
    xTaskCreate(boss, "Boss", 256, NULL, 5, NULL);
    xTaskCreate(spin, "Spinner", 192, NULL, 0, NULL);
    vTaskStartScheduler();
    return 1;
}
