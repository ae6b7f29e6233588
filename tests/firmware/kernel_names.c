/* Objects of a mock RTOS, at every depth of a variable. Each is given once, so that the host names it. */
#include <tracewire/kernel.h>

#include "board.h"

struct k_sem {
    uint32_t count, limit;
};

struct k_work_q {
    struct k_sem first, second;
};

static struct k_sem alone, forks[5], grid[2][3];
static struct {
    struct k_sem first;
    char gap;
    struct {
        int speed;
        struct k_sem lock;
    } motors[2];
    union {
        struct k_sem one, other;
    } either;
} robot;
static struct k_work_q queue;
static uint32_t pool[16];

int main(void)
{
    static struct k_sem local;
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = tw_uart_write, .context = &board_uart});
    const void *objects[] = {
        &alone,        &forks[0], &forks[3],     &grid[1][2], &robot.first, &robot.motors[1].lock,
        &robot.either, &queue,    &queue.second, &local,      pool,         &pool[4]};
    for (size_t i = 0; i < sizeof objects / sizeof *objects; i++) {
        TW_KERNEL_EVENT1(TW_KERNEL_CODE(SEMAPHORE, PUT, DONE), objects[i]);
    }
    while (tw_flush()) {
    }
    return 0;
}
