/* The intruders on a Cortex-M, in instructions that all of them have. */
#include "../cpu.h"

#define SYSTICK_CONTROL BOARD_REGISTER(0xe000e010u)
#define SYSTICK_RELOAD BOARD_REGISTER(0xe000e014u)
#define SYSTICK_VALUE BOARD_REGISTER(0xe000e018u)
#define NVIC_PEND BOARD_REGISTER(0xe000e200u)
#define ICSR BOARD_REGISTER(0xe000ed04u)
#define ICSR_PEND_PENDSV (1u << 28)
#define ICSR_UNPEND_SYSTICK (1u << 25)
#define PENDSV_AND_SYSTICK_PRIORITIES BOARD_REGISTER(0xe000ed20u)
#define WATCHDOG_LOAD BOARD_REGISTER(BOARD_WATCHDOG_BASE)
#define WATCHDOG_CONTROL BOARD_REGISTER(BOARD_WATCHDOG_BASE + 8)
#define WATCHDOG_CLEAR BOARD_REGISTER(BOARD_WATCHDOG_BASE + 12)

#define NEVER 0xffffffffu

enum {
    FRAME_PC = 6,
    FRAME_XPSR,
    FRAME_WORDS
};

uint32_t running_handler(void)
{
    uint32_t exception;
    __asm__ volatile("mrs %0, ipsr" : "=r"(exception));
    return exception;
}

void cpu_arm(enum source source, uint32_t ticks)
{
    if (source == SYSTICK) {
        SYSTICK_RELOAD = ticks;
        SYSTICK_VALUE = 0;
        SYSTICK_CONTROL = 7;
    } else if (source == TIMER) {
        BOARD_TIMER0->value = ticks;
    } else {
        WATCHDOG_LOAD = ticks;
    }
}

void cpu_disarm(enum source source)
{
    if (source == SYSTICK) {
        SYSTICK_CONTROL = 0;
        ICSR = ICSR_UNPEND_SYSTICK;
    } else if (source == TIMER) {
        BOARD_TIMER0->value = NEVER;
        BOARD_TIMER0->clear = 1;
    } else {
        WATCHDOG_LOAD = NEVER;
        WATCHDOG_CLEAR = 1;
    }
}

void cpu_entered(void)
{
}

__attribute__((used)) static void take(const uint32_t *frame, enum source source)
{
    cpu_disarm(source);
    intrude(source, frame[FRAME_PC], (frame[FRAME_XPSR] & 0x1ff) != 0);
}

#define INTRUDER(name, source)                                                                  \
    __attribute__((naked)) void name(void)                                                      \
    {                                                                                           \
        __asm__(".syntax unified\nmov r0, sp\nmovs r1, %0\npush {r0, lr}\nbl %c1\npop {r0, pc}" \
                :                                                                               \
                : "i"(source), "i"(take));                                                      \
    }
INTRUDER(systick_handler, SYSTICK)
INTRUDER(timer0_handler, TIMER)
INTRUDER(nmi_handler, NMI)

void timer1_handler(void)
{
    do_handler_work();
}

void cpu_call_handler(void)
{
    NVIC_PEND = 1u << BOARD_TIMER1_IRQ;
    __asm__ volatile("dsb\nisb" ::: "memory");
}

/* Both threads run on the main stack pointer, which this swaps. */
__attribute__((naked)) void pendsv_handler(void)
{
    __asm__("push {r3-r7, lr}\n"
            "mov r4, r8\nmov r5, r9\nmov r6, r10\nmov r7, r11\npush {r4-r7}\n"
            "mov r0, sp\nbl %c0\nmov sp, r0\n"
            "pop {r4-r7}\nmov r8, r4\nmov r9, r5\nmov r10, r6\nmov r11, r7\n"
            "pop {r3-r7, pc}"
            :
            : "i"(swap_stacks));
}

void switch_threads(void)
{
    ICSR = ICSR_PEND_PENDSV;
    __asm__ volatile("dsb\nisb" ::: "memory");
}

void *cpu_start(action *entry, uint32_t *stack)
{
    PENDSV_AND_SYSTICK_PRIORITIES = 0x80e00000u;
    board_enable_irq(BOARD_TIMER1_IRQ, 0xc0);
    board_enable_irq(BOARD_TIMER0_IRQ, 0x40);
    BOARD_TIMER0->reload = NEVER;
    BOARD_TIMER0->control = BOARD_TIMER_RUN_WITH_IRQ;
    WATCHDOG_CONTROL = 1;

    uint32_t *frame = stack - FRAME_WORDS;
    frame[FRAME_PC] = (uint32_t)entry & ~1u;
    frame[FRAME_XPSR] = 1u << 24;
    frame[-1] = 0xfffffff9u; /* return to a thread on the main stack */
    return frame - 10;
}
