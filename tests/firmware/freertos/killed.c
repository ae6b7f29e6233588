/* A task that does nothing but record is deleted at every instruction of that, many more times than there are
 * blocks to lose. */
#include "FreeRTOS.h"
#include "task.h"

#define LIVES 200

static TaskHandle_t killer_task;

static void victim(void *unused)
{
    (void)unused;
    for (uint32_t n = 0;; n++) {
        TW_LOG_INFO("victim %u %u", (unsigned)n, (unsigned)~n);
    }
}

void timer0_handler(void)
{
    BOARD_TIMER0->clear = 1;
    BOARD_TIMER0->control = 0;
    BaseType_t must_yield = pdFALSE;
    vTaskNotifyGiveFromISR(killer_task, &must_yield);
    portYIELD_FROM_ISR(must_yield);
}

static void killer(void *unused)
{
    (void)unused;
    board_enable_irq(BOARD_TIMER0_IRQ, 0x80);
    for (uint32_t life = 0; life < LIVES; life++) {
        TaskHandle_t task = NULL;
        xTaskCreate(victim, "Victim", 192, NULL, 2, &task);
        BOARD_TIMER0->value = BOARD_TIMER0->reload = 600 + life;
        BOARD_TIMER0->control = BOARD_TIMER_RUN_WITH_IRQ;
        ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
        vTaskDelete(task);
        vTaskDelay(300); /* the drain gives up on a record after two heartbeats */
    }
    for (int n = 0; n < 300; n++) {
        TW_LOG_INFO("still recording");
    }
    for (int tries = 0; tries < 1000 && tw_flush(); tries++) {
    }
    board_exit(0);
}

int main(void)
{
    xTaskCreate(killer, "Killer", 256, NULL, 5, &killer_task);
    vTaskStartScheduler();
    return 1;
}
