/* Three timers that interrupt on a chosen instruction, and two threads. With two lanes, NMI and thread 1
 * record in the second. */
#include <tracewire/lanes.h>

#include "cpu.h"

#define CODE_SIZE 0x10000u

static uint8_t landings[CODE_SIZE / 2];
static const struct intrusion *volatile next; /* NULL, or at an entry without an action, if none is due */
static action *volatile handler_work, *volatile other_job;

static uint32_t other_stack[2048] __attribute__((aligned(16)));
static void *suspended;
uint32_t running_thread;

static void arm(void)
{
    if (next != NULL && next->act != NULL) {
        cpu_arm(next->source, next->delay + 2);
    }
    __asm__ volatile("nop\nnop\nnop\nnop" ::: "memory");
}

static void traced(action *act, uint32_t lane)
{
    count_attempts(1);
    TW_IRQ_IN_LANE(lane);
    cpu_entered();
    act();
    count_attempts(1);
}

void intrude(enum source source, uint32_t address, bool over_handler)
{
    const struct intrusion *now = next;
    if (now == NULL || now->act == NULL || now->source != source) {
        return;
    }
    landings[address % CODE_SIZE / 2] |= source == NMI ? BY_NMI : over_handler ? IN_HANDLER : IN_THREAD;
    head_at_intrusion = lane_head();
    next = now + 1;
    arm();
    traced(now->act, source == NMI);
}

void do_handler_work(void)
{
    traced(handler_work, 0);
}

void *swap_stacks(void *stack)
{
    void *resumed = suspended;
    suspended = stack;
    count_attempts(TW_LANES > 1 ? 4 : 3); /* a switch between lanes is recorded in both */
    TW_IRQ();
    cpu_entered();
    running_thread ^= 1;
    tw_thread_switch_in_lane(running_thread, running_thread);
    return resumed;
}

void start_other_thread(action *job)
{
    other_job = job;
    switch_threads();
}

void wait_for_other_thread(void)
{
    while (other_job != NULL) {
        switch_threads();
    }
}

static void other_thread(void)
{
    for (;;) {
        if (other_job != NULL) {
            other_job();
            other_job = NULL;
        }
        switch_threads();
    }
}

void intruders_start(void)
{
    suspended = cpu_start(other_thread, other_stack + sizeof other_stack / 4);
}

static action *volatile armed_work;

static void arm_and_work(void)
{
    arm();
    armed_work();
}

uint32_t run_under(action *work, bool in_handler, const struct intrusion *plan)
{
    next = plan;
    armed_work = work;
    if (in_handler) {
        handler_work = arm_and_work;
        cpu_call_handler();
    } else {
        arm_and_work();
    }

    const struct intrusion *reached = next;
    next = NULL;
    if (reached->act != NULL) {
        cpu_disarm(reached->source);
    }
    wait_for_other_thread();
    return (uint32_t)(reached - plan);
}

void report_landings(void)
{
    for (uint32_t i = 0; i < sizeof landings; i++) {
        if (landings[i] != 0) {
            board_print("landing", i * 2 << 8 | landings[i]);
        }
    }
}
