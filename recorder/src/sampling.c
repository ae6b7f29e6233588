#include "../include/tracewire/sampling.h"

#if TW_ENABLED && TW__ON_TARGET
#include "../arch/select.h"

/* A sample's site is the exception that was interrupted, or 0 for what the trace says is running. */
void tw_sample_at(uintptr_t pc)
{
    tw__record1(TW__HEADER(TW_TAG_SAMPLE, 1, 0), pc);
}

#if TW__RISCV

#define MEPC 0x341

void tw_sample(void)
{
    tw_sample_at(TW__CSR(MEPC));
}

#elif TW__CORTEX_M

/* The bits of EXC_RETURN. A core without TrustZone has the first and the last alike, and the third set. */
#define TO_SECURE_HANDLER 0x01u
#define FROM_PROCESS_STACK 0x0cu
#define NO_EXTRA_REGISTERS 0x20u
#define FROM_SECURE_STACK 0x40u

#define EXTRA_WORDS 10
#define STACKED_PC 6
#define STACKED_PSR 7
#define EXCEPTION_MASK 0x1ffu

void tw__sample_exception(uint32_t exc_return, const uint32_t *main_stack, void (*body)(void))
{
    const uint32_t *frame = main_stack;
    if ((exc_return & FROM_PROCESS_STACK) == FROM_PROCESS_STACK) {
        __asm__ __volatile__("mrs %0, psp" : "=r"(frame));
    }
    if ((exc_return & NO_EXTRA_REGISTERS) == 0) {
        frame += EXTRA_WORDS;
    }
    if (((exc_return & TO_SECURE_HANDLER) != 0) == ((exc_return & FROM_SECURE_STACK) != 0)) {
        tw__record1(TW__HEADER(TW_TAG_SAMPLE, 1, frame[STACKED_PSR] & EXCEPTION_MASK), frame[STACKED_PC]);
    } else {
        tw__record0(TW__HEADER(TW_TAG_SAMPLE, 0, 0)); /* the frame is on the other security state's stack */
    }
    body();
}

#endif
#endif
