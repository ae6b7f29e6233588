/* A task that does nothing but record is deleted at every instruction of that, many more times than there are
 * blocks to lose. A black box is dumped after each life, and after a queue that was named at boot has been
 * used. */
#include "FreeRTOS.h"
#include "queue.h"
#include "task.h"

static TaskHandle_t killer_task;
static QueueHandle_t queue;

#if TW_MODE == TW_BLACK_BOX
#include "../black_box/dump.h"

#define LIVES 900
#define SHORTEST_LIFE 1500

static void after_a_life(void)
{
    dump();
}

static void finish(void)
{
    for (uint32_t n = 0; n < 300; n++) {
        xQueueSend(queue, &n, 0);
        xQueueReceive(queue, &n, 0);
    }
    uint32_t recent = 0;
    for (uint32_t block = tw__rings[0].first; block <= tw__rings[0].last; block += TW_BLOCK_SIZE) {
        recent += tw__tag_at(tw__head_address(tw__lanes[0].head)) - tw__opening_of(block)->tag < 2 * 16;
    }
    board_print("leaked_blocks", (tw__rings[0].last - tw__rings[0].first) / TW_BLOCK_SIZE + 1 - recent);
    dump();
}

#else
#include "lane.h"

#define LIVES 200
#define SHORTEST_LIFE 600
#define ROOM_AT_BIRTH 496

static uint32_t room(void)
{
    return tw__head_address(tw__lanes[0].head) & TW__OFFSET_MASK;
}

static void after_a_life(void)
{
    vTaskDelay(300); /* the drain gives up on a record after two heartbeats */

    /* Each life begins at the same place in a block, so that its move to the next is swept too. */
    for (int n = 0; n < TW_BLOCK_SIZE / 8 && room() / 8 != ROOM_AT_BIRTH / 8; n++) {
        TW_FRAME_MARK("filler");
    }
}

static void finish(void)
{
    for (int n = 0; n < 300; n++) {
        TW_LOG_INFO("still recording");
    }
    for (int tries = 0; tries < 1000 && tw_flush(); tries++) {
    }
    board_print("has_leaked", tw__lanes[0].pinned != 0);
}

#endif

static void victim(void *unused)
{
    (void)unused;
    for (uint32_t n = 1;; n++) {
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
        BOARD_TIMER0->value = BOARD_TIMER0->reload = SHORTEST_LIFE + life;
        BOARD_TIMER0->control = BOARD_TIMER_RUN_WITH_IRQ;
        ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
        vTaskDelete(task);
        after_a_life();
    }
    finish();
    board_exit(0);
}

int main(void)
{
    queue = xQueueCreate(1, sizeof(uint32_t));
    vQueueAddToRegistry(queue, "mailbox");
    xTaskCreate(killer, "Killer", 256, NULL, 5, &killer_task);
    vTaskStartScheduler();
    return 1;
}
