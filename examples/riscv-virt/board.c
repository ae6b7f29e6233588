#include "board.h"

#include "../reporting.h"

#define UART_DATA (*(volatile uint8_t *)BOARD_UART_BASE)
#define UART_STATUS (*(volatile uint8_t *)(BOARD_UART_BASE + 5))
#define UART_STATUS_TX_EMPTY 0x20u

#define TIMER_INTERRUPT 0x80u

extern uint32_t bss_start[], bss_end[];
extern void (*init_array_start[])(void), (*init_array_end[])(void);
int main(void);
void board_start(void);
void board_trap(void);
struct board_frame *board_dispatch(struct board_frame *frame);

/* Not in .bss, which is cleared while the second hart waits. */
__attribute__((section(".data.is_set_up"))) static volatile uint32_t is_set_up;

/* clang-format off */

/* A trap saves every register but sp, gp and tp, so that its handler can switch threads. */
#ifdef __riscv_32e
#define SAVED "1,5,6,7,8,9,10,11,12,13,14,15"
#else
#define SAVED "1,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#endif

__asm__(".pushsection .text.reset,\"ax\"\n"
        ".globl reset_handler, board_trap\n"
        "reset_handler:\n"
        ".option push\n.option norelax\nla gp, __global_pointer$\n.option pop\n"
        "csrr t0, mhartid\n"
        "slli t0, t0, 16\n"
        "la sp, stack_top\n"
        "sub sp, sp, t0\n"
        "tail board_start\n"

        ".balign 4\n"
        "board_trap:\n"
        "addi sp, sp, -128\n"
        ".irp n," SAVED "\nsw x\\n, 4 * \\n(sp)\n.endr\n"
        "csrr t0, mepc\n"
        "sw t0, 0(sp)\n"
        "mv a0, sp\n"
        "call board_dispatch\n"
        "mv sp, a0\n"
        "lw t0, 0(sp)\n"
        "csrw mepc, t0\n"
        "li t0, 0x1880\n" /* return to machine mode with interrupts on, whatever a nested trap left */
        "csrs mstatus, t0\n"
        ".irp n," SAVED "\nlw x\\n, 4 * \\n(sp)\n.endr\n"
        "addi sp, sp, 128\n"
        "mret\n"
        ".popsection");

/* clang-format on */

size_t board_write(void *unused, const uint8_t *bytes, size_t size)
{
    (void)unused;
    size_t sent = 0;
    while (sent < size && (UART_STATUS & UART_STATUS_TX_EMPTY) != 0) {
        UART_DATA = bytes[sent++];
    }
    return sent;
}

/* The three instructions must be in one page. */
__attribute__((aligned(64), noinline)) uint32_t board_semihost(uint32_t operation, const void *argument)
{
    register uint32_t a0 __asm__("a0") = operation;
    register const void *a1 __asm__("a1") = argument;
    __asm__ volatile(
        ".option push\n.option norvc\nslli zero, zero, 0x1f\nebreak\nsrai zero, zero, 7\n.option pop"
        : "+r"(a0)
        : "r"(a1)
        : "memory");
    return a0;
}

void board_work_us(uint32_t microseconds)
{
    for (uint32_t start = board_now(); board_now() - start < microseconds * BOARD_TICKS_PER_US;) {
    }
}

__attribute__((weak)) struct board_frame *trap_handler(struct board_frame *frame)
{
    board_print("unexpected_exception", frame->pc);
    board_exit(1);
}

/* A call from C, which link-time optimisation can see. */
__attribute__((used)) struct board_frame *board_dispatch(struct board_frame *frame)
{
    return trap_handler(frame);
}

__attribute__((weak)) void second_hart(void)
{
}

__attribute__((used)) void board_start(void)
{
    uint32_t hart = board_hart();
    BOARD_COMPARE(hart) = BOARD_NEVER;
    __asm__ volatile("csrw mtvec, %0\ncsrw mie, %1" : : "r"(board_trap), "r"(TIMER_INTERRUPT));
    if (hart != 0) {
        while (is_set_up == 0) {
        }
        __asm__ volatile("fence" ::: "memory");
        second_hart();
        for (;;) {
            __asm__ volatile("wfi");
        }
    }

    for (volatile uint32_t *to = bss_start; (uintptr_t)to < (uintptr_t)bss_end; to++) {
        *to = 0;
    }
    __asm__ volatile("" ::: "memory");
    for (void (**init)(void) = init_array_start; (uintptr_t)init < (uintptr_t)init_array_end; init++) {
        (*init)();
    }
    __asm__ volatile("fence" ::: "memory");
    is_set_up = 1;
    board_exit(main());
}
