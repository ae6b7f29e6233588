/* Describes a site in ELF sections that are not loaded, and loads its number.
 *
 * This is assembly because section attributes fail in C++ and under LTO. It takes two statements because
 * only a basic asm can hold a `%`, and only an extended one has operands. They are joined by a numeric
 * label, which stays right when inlining copies both; the host checks the pairing by the line number.
 * Texts are stored as the source spells them, since assemblers do not read C's escapes alike. */
#ifndef TRACEWIRE_INTERNAL_SITE_H
#define TRACEWIRE_INTERNAL_SITE_H

#include "../wire.h"
#include "cpu.h"
#include "each.h"

/* `inline` stops the compiler from judging a function's size by the lines of these directives. */
#define TW__ASM __asm__ __inline__ __volatile__

#define TW__IN_SECTION(name, lines) ".pushsection " name ",\"\"\n" lines ".popsection\n"
#define TW__SPELLING(literal) ".asciz " TW__STRING(TW__STRING(literal)) "\n"

/* A site's number is the offset of its byte in one of these. */
#define TW__ZONE_NUMBERS "tracewire_zone_numbers"
#define TW__SITE_NUMBERS "tracewire_site_numbers"

/* clang-format off */

/* The firmware's identity must change whenever its sites do, and a linker can compute nothing but
 * addresses. So each site lengthens three sections by parts of a hash of itself and of its place in the
 * object file, and the linker adds them up. To notice object files linked in another order, each also
 * offers its position and hash as one of four weak symbols, of which the linker takes the first. */
#define TW__ORDER_SYMBOLS "0,1,2,3"
#define TW__MIX(value) ".set .Ltw_hash, ((.Ltw_hash * 1021 + (" value ")) & 0xffffffff) %% 16777213\n"
#define TW__MIX_3(a, b, c) TW__MIX(TW__BARE(a) " + " TW__BARE(b) " * 251 + " TW__BARE(c) " * 64007")
#define TW__HEAD(text, i) "i"((text)[(i) % sizeof(text)])
#define TW__TAIL(text, i) "i"((text)[(sizeof(text) * 32 - 2 - (i)) % sizeof(text)])
#define TW__THREE(at, text, i) at(text, i), at(text, (i) + 1), at(text, (i) + 2)
#define TW__NINE(at, text, i) TW__THREE(at, text, i), TW__THREE(at, text, (i) + 3), TW__THREE(at, text, (i) + 6)

/* Hash the length and 27 characters, which is about all the operands that a statement may have. Each is an
 * operand of its own because GCC folds no arithmetic on them at -O0. */
#define TW__HASH(at, text, from)                                                                    \
    TW__ASM(".ifndef .Ltw_hash\n.set .Ltw_hash, 0\n.endif\n"                                        \
            TW__MIX_3(0, 1, 2) TW__MIX_3(3, 4, 5) TW__MIX_3(6, 7, 8) TW__MIX_3(9, 10, 11)           \
            TW__MIX_3(12, 13, 14) TW__MIX_3(15, 16, 17) TW__MIX_3(18, 19, 20) TW__MIX_3(21, 22, 23) \
            TW__MIX_3(24, 25, 26) TW__MIX(TW__BARE(27))                                                   \
            :                                                                                       \
            : TW__NINE(at, text, from), TW__NINE(at, text, (from) + 9),                             \
              TW__NINE(at, text, (from) + 18), "i"(sizeof(text)))

#define TW__ADD_TO_IDENTITY                                                 \
    TW__IN_SECTION("tracewire_sum0", ".fill 1 + (.Ltw_hash & 63)\n")        \
    TW__IN_SECTION("tracewire_sum1", ".fill 1 + ((.Ltw_hash >> 8) & 63)\n") \
    TW__IN_SECTION("tracewire_sum2", ".fill 1 + ((.Ltw_hash >> 16) & 63)\n")

#define TW__OFFER_ORDER                                                             \
    ".ifndef .Ltw_offered\n.set .Ltw_offered, 1\n"                                  \
    ".irp k," TW__ORDER_SYMBOLS "\n"                                                \
    ".if (.Ltw_hash & 3) == \\k\n.weak tw__order\\k\n.set tw__order\\k, . + (.Ltw_hash >> 2 & 0xfff)\n.endif\n.endr\n" \
    ".endif\n"

/* Declare a site. `load` is what the second statement ends with, and `...` its output, if it has one. */
#define TW__SITE(...) TW__SITE_(TW__STRING(TW__JOIN(71, __COUNTER__)), __VA_ARGS__)
#define TW__SITE_(label, numbers, kind, detail, name, arguments, low, high, load, ...)           \
    TW__HASH(TW__HEAD, "" name, 0);                                                              \
    TW__HASH(TW__HEAD, "" name, 27);                                                             \
    TW__HASH(TW__TAIL, "" name, 0);                                                              \
    TW__HASH(TW__TAIL, arguments, 0);                                                            \
    TW__ASM(TW__IN_SECTION(TW_SECTION_TEXT, label ": .long " TW__STRING(__LINE__) "\n"           \
                           TW__SPELLING(__FILE__) TW__SPELLING(name) TW__SPELLING(arguments)));  \
    TW__ASM(".ifndef .Ltw_hash\n.set .Ltw_hash, 0\n.endif\n"                                     \
            TW__MIX(TW__BARE([l]) " * 4099 + " TW__BARE([k]) " * 67 + " TW__BARE([d]))           \
            TW__MIX(TW__BARE([t0])) TW__MIX(TW__BARE([t1]))                                      \
            TW__ADD_TO_IDENTITY                                                                  \
            TW__IN_SECTION(numbers, "70: .byte 0\n")                                             \
            TW__IN_SECTION(TW_SECTION_SITES, TW__OFFER_ORDER                                     \
                           ".long " label "b, 70b, " TW__BARE([l]) ", " TW__BARE([k]) ", "       \
                           TW__BARE([d]) ", " TW__BARE([t0]) ", " TW__BARE([t1]) "\n")           \
            load                                                                                 \
            : __VA_ARGS__                                                                        \
            : [l] "i"(__LINE__), [k] "i"(kind), [d] "i"(detail), [t0] "i"(low), [t1] "i"(high))

/* A plain zone's kind is TW_TAG_FIRST_ZONE, so that its number plus its kind is its tag. */
#define TW__LOAD_ZONE_TAG TW__LOAD_16("70b+" TW__BARE([k]))
#define TW__LOAD_NUMBER TW__LOAD_16("70b")

/* clang-format on */

#endif
