/* QEMU's RISC-V `virt` board, with one or two RV32 harts in machine mode. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>
#include <tracewire/tracewire.h>

#include "board_map.h"

#ifdef __cplusplus
extern "C" {
#endif

#define BOARD_REGISTER(address) (*(volatile uint32_t *)(address))
#define BOARD_TICKS_PER_US (BOARD_CLOCK_HZ / 1000000)

/* A hart's timer interrupts while mtime has reached this. Runs end before mtime's low word wraps. */
#define BOARD_COMPARE(hart) BOARD_REGISTER(BOARD_COMPARE_BASE + 8 * (hart))
#define BOARD_NEVER 0xffffffffu

/* What a trap saves. */
struct board_frame {
    uint32_t pc;
    uint32_t registers[31]; /* x1 to x31 */
};

/* A program may define it. It is called with interrupts off, and returns the frame to resume. */
struct board_frame *trap_handler(struct board_frame *frame);

/* A program may define it. The second hart, if there is one, runs it once memory is set up. */
void second_hart(void);

static inline uint32_t board_now(void)
{
    return BOARD_REGISTER(BOARD_COUNTER);
}

static inline uint32_t board_hart(void)
{
    uint32_t hart;
    __asm__ volatile("csrr %0, mhartid" : "=r"(hart));
    return hart;
}

static inline void board_enable_interrupts(void)
{
    __asm__ volatile("csrsi mstatus, 8" ::: "memory");
}

static inline void board_disable_interrupts(void)
{
    __asm__ volatile("csrci mstatus, 8" ::: "memory");
}

/* A transport for the UART, whose registers are bytes. */
size_t board_write(void *unused, const uint8_t *bytes, size_t size);

/* Wait for this long. */
void board_work_us(uint32_t microseconds);

/* These reach QEMU by semihosting. */
uint32_t board_semihost(uint32_t operation, const void *argument);
void board_print(const char *name, uint32_t value);
__attribute__((noreturn)) void board_exit(int status);

#ifdef __cplusplus
}
#endif

#endif
