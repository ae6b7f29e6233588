/* The common case of recording: the record fits in the current block. It is assembly so that it costs the
 * same at every optimisation level. Anything else goes to tw__lane_append(). */
#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__CORTEX_M
#include "../../src/lane.h"

#ifdef TW__ARCH_RECORDS

/* GCC instruments even a naked function, with code that overwrites its arguments and its caller's stack. */
#if __has_attribute(no_stack_protector)
#define NO_CANARY no_stack_protector
#else
#define NO_CANARY optimize("no-stack-protector")
#endif
#if __has_attribute(no_sanitize_coverage)
#define NO_COVERAGE no_sanitize_coverage
#else
#define NO_COVERAGE
#endif
#define FAST_PATH \
    __attribute__((naked, no_instrument_function, no_profile_instrument_function, NO_CANARY, NO_COVERAGE))
#define UNUSED __attribute__((unused))

_Static_assert(offsetof(struct tw__state, head) == 0, "the head is where the state is");

/* clang-format off */

/* A context keeps its lane whatever interrupts it, so that is chosen outside the window. */
#if TW_LANES > 1
_Static_assert(offsetof(struct tw__core, offset) == 0, "the offset is where the core is");
#define CHOOSE_LANE(scratch) "ldr " scratch ", 6f\nldr " scratch ", [" scratch "]\nadd ip, " scratch "\n"
#define CORE_LITERAL "6: .word %c[core]\n"
#define CORE tw__cores
#else
#define CHOOSE_LANE(scratch) ""
#define CORE_LITERAL ""
#define CORE 0
#endif

/* Take `size` bytes and read the clock in one exclusive window. An interrupt inside it makes the store
 * fail, so the order of records is the order of their times. Leaves the record's address in `at`. */
#define RESERVE(size, at, time, failed)       \
    "   ldr    ip, 4f\n"                      \
    CHOOSE_LANE(at)                           \
    "1: ldrex  " at ", [ip]\n"                \
    "   subs   " at ", " at ", " size "\n"    \
    "   bcc    3f\n"                          \
    "   ldr    " time ", [ip, %[clock]]\n"    \
    "   ldr    " time ", [" time "]\n"        \
    "   strex  " failed ", " at ", [ip]\n"    \
    "   cbnz   " failed ", 2f\n"              \
    "   ror    " at ", " at ", %[shift]\n"

#define COMMIT(time, place)                          \
    "   orr    " time ", " time ", %[committed]\n"   \
    "   str    " time ", " place "\n"

/* The retry, and `full`, which runs if the block has no room. */
#define RARE(words, full)                                                                      \
    "2: b      1b\n"                                                                           \
    "3:\n" full                                                                                \
    "   .balign 4\n"                                                                           \
    "4: .word  %c[lane]\n"                                                                     \
    CORE_LITERAL                                                                               \
    :                                                                                          \
    : [lane] "i"(tw__lanes), [append] "i"(tw__lane_append), [shift] "i"(TW__HEAD_SHIFT),      \
      [clock] "i"(offsetof(struct tw__state, clock)), [committed] "i"(TW__COMMITTED),          \
      [size] "i"((8u + 4u * (words)) << TW__HEAD_SHIFT), [core] "i"(CORE)

#define APPEND_REGISTERS "push {r1, r2}\nmov r1, sp\nbl %c[append]\npop {r1, r2, r4, pc}\n"

FAST_PATH void tw__record0(UNUSED uint32_t header)
{
    __asm__(RESERVE("%[size]", "r1", "r2", "r3")
            "str r0, [r1, #4]\n"
            COMMIT("r2", "[r1]")
            "bx lr\n"
            RARE(0, "b %c[append]\n"));
}

FAST_PATH void tw__record1(UNUSED uint32_t header, UNUSED uint32_t a)
{
    __asm__("push {r4, lr}\n"
            RESERVE("%[size]", "r3", "r2", "r4")
            "str r0, [r3, #8]\n"
            "str r1, [r3]\n"
            COMMIT("r2", "[r3, #4]")
            "pop {r4, pc}\n"
            RARE(1, APPEND_REGISTERS));
}

FAST_PATH void tw__record2(UNUSED uint32_t header, UNUSED uint32_t a, UNUSED uint32_t b)
{
    __asm__("push {r4, lr}\n"
            RESERVE("%[size]", "r3", "lr", "r4")
            "str r0, [r3, #12]\n"
            "strd r1, r2, [r3]\n"
            COMMIT("lr", "[r3, #8]")
            "pop {r4, pc}\n"
            RARE(2, APPEND_REGISTERS));
}

FAST_PATH void tw__record(UNUSED uint32_t header, UNUSED const uint32_t *words)
{
    __asm__("push {r4, lr}\n"
            "lsrs r2, r0, #24\n"
            "adds r2, #2\n"
            RESERVE("r2, lsl %[shift] + 2", "r3", "lr", "r4")
            "subs r2, #2\n"
            "add ip, r3, r2, lsl #2\n"
            "str r0, [ip, #4]\n"
            "5: ldmia r1!, {r0}\n"
            "stmia r3!, {r0}\n"
            "cmp r3, ip\n"
            "bne 5b\n"
            COMMIT("lr", "[r3]")
            "pop {r4, pc}\n"
            RARE(0, "pop {r4, lr}\nb %c[append]\n"));
}

/* clang-format on */

#endif
#endif
