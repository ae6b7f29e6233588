/* More tasks than TW_FREERTOS_TASKS, and a millisecond's work before the scheduler starts and after. */
#include "FreeRTOS.h"
#include "task.h"

static void work(void)
{
    TW_ZONE("work");
    board_work_us(1000);
}

static void sleeper(void *unused)
{
    (void)unused;
    for (;;) {
        vTaskDelay(1000);
    }
}

static void boss(void *unused)
{
    (void)unused;
    vTaskDelay(300);
    work();
    while (tw_flush()) {
    }
    board_exit(0);
}

int main(void)
{
    xTaskCreate(boss, "Boss", 256, NULL, 5, NULL);
    work();
    for (int n = 0; n < TW_FREERTOS_TASKS; n++) {
        xTaskCreate(sleeper, "Sleeper", 192, NULL, 2, NULL);
    }
    vTaskStartScheduler();
    return 1;
}
