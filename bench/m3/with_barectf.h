/* barectf's functions are not reentrant, so a program that traces interrupts must mask them around each. */
#include "barectf.h"

extern struct barectf_default_ctx peer;

#define MASKED(call)                                                            \
    do {                                                                        \
        uint32_t primask;                                                       \
        __asm__ volatile("mrs %0, primask\ncpsid i" : "=r"(primask)::"memory"); \
        call;                                                                   \
        __asm__ volatile("msr primask, %0" ::"r"(primask) : "memory");          \
    } while (0)

#define ZONE_BEGIN(number) MASKED(barectf_trace_begin(&peer, number))
#define ZONE_END() MASKED(barectf_trace_end(&peer))
#define LOG2(a, b) MASKED(barectf_trace_log(&peer, 0, a, b))
