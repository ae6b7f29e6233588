/* What the intruders need of a CPU: three timers, a handler that can be asked for, and a switch of threads.
 */
#ifndef CPU_H
#define CPU_H

#include "sweep.h"

enum landing {
    IN_THREAD = 1,
    IN_HANDLER = 2,
    BY_NMI = 4
};

/* ---- arm/cpu.c or riscv/cpu.c ---- */

/* Thread 1 is to start at `entry` on the stack that ends at `stack`. Returns what a switch resumes. */
void *cpu_start(action *entry, uint32_t *stack);

void cpu_arm(enum source source, uint32_t ticks);
void cpu_disarm(enum source source);

/* Run do_handler_work() at a priority below the timers'. */
void cpu_call_handler(void);

/* A handler has recorded its entry. */
void cpu_entered(void);

/* ---- intruders.c, called by the handlers ---- */

void intrude(enum source source, uint32_t address, bool over_handler);
void do_handler_work(void);
void *swap_stacks(void *stack);

#endif
