/* Finds each argument's type at compile time, and lays its value out as 32-bit words. */
#ifndef TRACEWIRE_INTERNAL_ARGS_H
#define TRACEWIRE_INTERNAL_ARGS_H

#include <stdint.h>

#include "../config.h"
#include "../wire.h"
#include "each.h"

#define TW__INLINE static inline __attribute__((always_inline, no_instrument_function, unused))

#ifdef __cplusplus
extern "C" {
#endif

/* Copy at most `most` bytes of `text`, which may be NULL, then a NUL and padding. Returns the end. */
uint32_t *tw__put_text(uint32_t *out, const char *text, uint32_t most);

#ifdef __cplusplus
}
#endif

/* Each of these writes one argument and returns the end. `room`, in words, matters only to a string. */
#define TW__DEFINE_PUT(name, type)                                                \
    typedef type tw__##name;                                                      \
    TW__INLINE uint32_t *tw__put_##name(uint32_t *out, type value, uint32_t room) \
    {                                                                             \
        (void)room;                                                               \
        __builtin_memcpy(out, (const void *)&value, sizeof value);                \
        return out + sizeof value / 4;                                            \
    }
TW__DEFINE_PUT(I32, int32_t)
TW__DEFINE_PUT(U32, uint32_t)
TW__DEFINE_PUT(I64, int64_t)
TW__DEFINE_PUT(U64, uint64_t)
TW__DEFINE_PUT(F32, float)
TW__DEFINE_PUT(F64, double)
TW__DEFINE_PUT(POINTER, const volatile void *)

typedef const char *tw__STRING;
TW__INLINE uint32_t *tw__put_STRING(uint32_t *out, const char *value, uint32_t room)
{
    uint32_t most = room * 4 <= TW_MAX_STRING ? room * 4 - 1 : TW_MAX_STRING;
    return tw__put_text(tw__put_POINTER(out, value, 0), value, most);
}

/* clang-format off */
/* Every type that an argument has after promotion, but for pointers other than strings. */
#define TW__ARG_TYPES(X)       \
    X(int, I32)                \
    X(long, I32)               \
    X(unsigned, U32)           \
    X(unsigned long, U32)      \
    X(long long, I64)          \
    X(unsigned long long, U64) \
    X(float, F32)              \
    X(double, F64)             \
    X(long double, F64)        \
    X(char *, STRING)          \
    X(const char *, STRING)

#ifdef __cplusplus

#define TW__OVERLOAD(type, name)                                           \
    char (&tw__type_of(type))[TW_ARG_##name];                              \
    TW__INLINE uint32_t *tw__put(uint32_t *out, type value, uint32_t room) \
    {                                                                      \
        return tw__put_##name(out, (tw__##name)value, room);               \
    }
extern "C++" {
TW__ARG_TYPES(TW__OVERLOAD)
TW__OVERLOAD(const volatile void *, POINTER)
TW__OVERLOAD(decltype(nullptr), POINTER)
}
#define TW__TYPE(x) ((int)sizeof(tw__type_of(x)))
#define TW__PUT(x) tw__put

#else

/* The conditional promotes small integers, enums and bit-fields, and turns an array into a pointer. What no
 * case takes is a pointer, or a bit-field of 33 to 63 bits, to which GCC gives a type of its own. */
#define TW__IF_POINTER(x, yes, no) __builtin_choose_expr(__builtin_classify_type(1 ? (x) : 0) == 5, yes, no)
#define TW__CASE_TYPE(type, name) type: TW_ARG_##name,
#define TW__CASE_PUT(type, name) type: tw__put_##name,
#define TW__TYPE(x) \
    _Generic(1 ? (x) : 0, TW__ARG_TYPES(TW__CASE_TYPE) default: TW__IF_POINTER(x, TW_ARG_POINTER, TW_ARG_I64))
#define TW__PUT(x) \
    _Generic(1 ? (x) : 0, TW__ARG_TYPES(TW__CASE_PUT) default: TW__IF_POINTER(x, tw__put_POINTER, tw__put_I64))

#endif

/* Terms of sums over the arguments. NOLINTBEGIN(bugprone-macro-parentheses) */
#define TW__IS_ONE_OF(x, set) (((set) >> TW__TYPE(x)) & 1)
#define TW__ADD_WORDS(i, x) + 1 + TW__IS_ONE_OF(x, 1 << TW_ARG_I64 | 1 << TW_ARG_U64 | 1 << TW_ARG_F64)
#define TW__ADD_STRING(i, x) + TW__IS_ONE_OF(x, 1 << TW_ARG_STRING)
#define TW__ADD_TYPE_LOW(i, x) + ((i) < 6 ? TW__TYPE(x) << (i) % 6 * 4 : 0)
#define TW__ADD_TYPE_HIGH(i, x) + ((i) < 6 ? 0 : TW__TYPE(x) << (i) % 6 * 4)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#define TW__TEXT_WORDS (TW_MAX_STRING / 4 + 1)

/* The strings of one event share what its other arguments leave of a record. */
#define TW__SHARE(fixed, strings) ((TW_WIRE_MAX_WORDS - (fixed)) / ((strings) + !(strings)))
#define TW__ROOM(fixed, strings) \
    (TW__SHARE(fixed, strings) < TW__TEXT_WORDS ? TW__SHARE(fixed, strings) : TW__TEXT_WORDS)

#endif
