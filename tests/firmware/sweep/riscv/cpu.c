/* The intruders on RV32. A hart has one timer and no priorities, so the trap handler plays an interrupt
 * controller: it keeps what is pending, lets handlers nest, and gives each its own number in mcause. */
#include <tracewire/riscv.h>

#include "../cpu.h"

#define INTERRUPT 0x80000000u
#define ECALL 11u
#define LEFT_BY_ANOTHER_TRAP 2u
#define A0 9 /* in a frame's registers */

/* In rising priority. */
enum level {
    THREAD,
    SWITCH,
    HANDLER,
    FIRST_SOURCE,
    LEVELS = FIRST_SOURCE + NMI + 1
};
static const uint32_t irqs[LEVELS] = {0, 8, 10, 12, 14, 15};

static volatile uint32_t level, pending, armed;
static volatile uint32_t cause; /* what mcause holds outside the trap handler */

static void set_cause(uint32_t value)
{
    cause = value;
    __asm__ volatile("csrw mcause, %0" : : "r"(value) : "memory");
}

uint32_t running_handler(void)
{
    return level == THREAD ? 0 : irqs[level] + 16;
}

/* At 128 ns an instruction, the 25 from the load to the store are exactly 32 ticks. */
void cpu_arm(enum source source, uint32_t ticks)
{
    uint32_t now;
    armed = source;
    __asm__ volatile("lw %0, 0(%1)\n.rept 23\nnop\n.endr\nadd %0, %0, %2\nsw %0, 0(%3)"
                     : "=&r"(now)
                     : "r"(BOARD_COUNTER), "r"(ticks + 32), "r"(&BOARD_COMPARE(0))
                     : "memory");
}

void cpu_disarm(enum source source)
{
    (void)source;
    BOARD_COMPARE(0) = BOARD_NEVER;
}

/* From here on, the handler's number is no longer in mcause. */
void cpu_entered(void)
{
    set_cause(LEFT_BY_ANOTHER_TRAP);
}

static void request(enum level wanted)
{
    register uint32_t a0 __asm__("a0") = wanted;
    __asm__ volatile("ecall" : : "r"(a0) : "memory");
}

void cpu_call_handler(void)
{
    request(HANDLER);
}

void switch_threads(void)
{
    request(SWITCH);
}

struct board_frame *trap_handler(struct board_frame *frame)
{
    uint32_t mcause;
    __asm__ volatile("csrr %0, mcause" : "=r"(mcause));
    if (mcause == ECALL) {
        frame->pc += 4;
        pending |= 1u << frame->registers[A0];
    } else if (mcause >= INTERRUPT) {
        cpu_disarm(armed);
        pending |= 1u << (FIRST_SOURCE + armed);
    } else {
        board_print("unexpected_exception", mcause);
        board_exit(1);
    }

    uint32_t landed = frame->pc, interrupted = level, its_cause = cause;
    uint32_t due = LEVELS - 1;
    while (due > interrupted) {
        if ((pending >> due & 1) == 0) {
            due--;
            continue;
        }
        pending &= ~(1u << due);
        level = due;
        set_cause(INTERRUPT | irqs[due]);
        board_enable_interrupts();
        frame->pc = tw_resume_address(frame->pc);
        if (due == SWITCH) {
            frame = swap_stacks(frame);
        } else if (due == HANDLER) {
            do_handler_work();
        } else {
            intrude((enum source)(due - FIRST_SOURCE), landed, interrupted != THREAD);
        }
        board_disable_interrupts();
        due = LEVELS - 1;
    }
    level = interrupted;
    set_cause(its_cause);
    return frame;
}

void *cpu_start(action *entry, uint32_t *stack)
{
    struct board_frame *frame = (struct board_frame *)(void *)stack - 1;
    frame->pc = (uint32_t)entry;
    set_cause(LEFT_BY_ANOTHER_TRAP);
    board_enable_interrupts();
    return frame;
}
