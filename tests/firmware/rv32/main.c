/* The interface on RV32, with mcycle as the clock: C, C++ and a library, a timer interrupt, and an exception
 * inside that. tests/e2e/test_cpus.py holds what must come out. */
#include <tracewire/riscv.h>

#include "../features/features.h"

#define CYCLES_HZ 1000000000 /* QEMU's mcycle counts nanoseconds */
#define TIMER_IRQ 7
#define CLAIMED_IRQ 40
#define ECALL 11

static volatile bool has_ticked;

/* For TW_IRQ_FUNCTION, as if an interrupt controller were asked. */
uint32_t claimed_irq(void);
uint32_t claimed_irq(void)
{
    return has_ticked ? CLAIMED_IRQ + 1 : CLAIMED_IRQ;
}

struct board_frame *trap_handler(struct board_frame *frame)
{
    uint32_t cause;
    __asm__ volatile("csrr %0, mcause" : "=r"(cause));
    TW_IRQ();
    if (cause == ECALL) {
        frame->pc += 4;
        TW_LOG_INFO("inner");
    } else {
        BOARD_COMPARE(0) = BOARD_NEVER;
        has_ticked = true;
        __asm__ volatile("ecall" ::: "memory");
        TW_LOG_INFO("outer");
        frame->pc = tw_resume_address(frame->pc);
    }
    return frame;
}

int main(void)
{
    TW_IRQ_NAME(TIMER_IRQ, "tick");
    TW_IRQ_NAME(ECALL - 16, "system call");
    board_print("started", tw_init(&(struct tw_setup){.clock_hz = CYCLES_HZ, .write = board_write}));
    {
        TW_ZONE("wait");
        board_work_us(200);
    }
    BOARD_COMPARE(0) = board_now();
    board_enable_interrupts();
    while (!has_ticked) {
    }
    TW_LOG_INFO("%s %lld %.2f", "text", -5000000000ll, 2.25);
    from_cplusplus();
    from_library();
    while (tw_flush()) {
    }
    return 0;
}
