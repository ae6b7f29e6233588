/* Finds each argument's type at compile time. */
#ifndef TRACEWIRE_INTERNAL_LINUX_VALUES_H
#define TRACEWIRE_INTERNAL_LINUX_VALUES_H

#include "../../wire.h"
#include "cpu.h"
#include "kinds.h"

#define TW__TO_NUL 0xffffffffu

struct tw__value {
    uint32_t type; /* an enum tw_lx_value */
    uint32_t size; /* of a text, or TW__TO_NUL */
    uint64_t bits;
    const char *text;
};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define TW__DEFINE_VALUE(name, c_type)                                     \
    TW__INLINE struct tw__value tw__value_##name(c_type given)             \
    {                                                                      \
        struct tw__value value = {TW_LX_##name, 0, 0, 0};                  \
        __builtin_memcpy(&value.bits, (const void *)&given, sizeof given); \
        return value;                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
TW__DEFINE_VALUE(INT, int64_t)
TW__DEFINE_VALUE(UINT, uint64_t)
TW__DEFINE_VALUE(FLOAT, float)
TW__DEFINE_VALUE(DOUBLE, double)
TW__DEFINE_VALUE(POINTER, const volatile void *)

TW__INLINE struct tw__value tw__value_STRING(const char *given)
{
    struct tw__value value = {TW_LX_STRING, TW__TO_NUL, 0, given};
    return value;
}

/* clang-format off */
/* Every type that an argument has after promotion, but for pointers other than strings. */
#define TW__ARG_TYPES(X)        \
    X(int, INT)                 \
    X(long, INT)                \
    X(long long, INT)           \
    X(unsigned, UINT)           \
    X(unsigned long, UINT)      \
    X(unsigned long long, UINT) \
    X(float, FLOAT)             \
    X(double, DOUBLE)           \
    X(long double, DOUBLE)      \
    X(char *, STRING)           \
    X(const char *, STRING)

/* TW__TYPE(x), for the checks of the headers that are shared with microcontrollers. */
enum {
    TW__CLASS_INT = TW_ARG_I64, TW__CLASS_UINT = TW_ARG_U64, TW__CLASS_FLOAT = TW_ARG_F32,
    TW__CLASS_DOUBLE = TW_ARG_F64, TW__CLASS_POINTER = TW_ARG_POINTER, TW__CLASS_STRING = TW_ARG_STRING
};

#ifdef __cplusplus

#define TW__OVERLOAD(type, name)                 \
    char (&tw__type_of(type))[TW__CLASS_##name]; \
    TW__INLINE tw__value tw__value_of(type given) { return tw__value_##name(given); }
extern "C++" {
TW__ARG_TYPES(TW__OVERLOAD)
TW__OVERLOAD(const volatile void *, POINTER)
TW__OVERLOAD(decltype(nullptr), POINTER)
}
#define TW__TYPE(x) ((int)sizeof(tw__type_of(x)))
#define TW__VALUE(x) tw__value_of(x)

#else

/* The conditional promotes small integers, enums and bit-fields, and turns an array into a pointer. */
#define TW__CHOOSE(x, CASE, pointer, other) \
    _Generic(1 ? (x) : 0, TW__ARG_TYPES(CASE) default: \
             __builtin_choose_expr(__builtin_classify_type(1 ? (x) : 0) == 5, pointer, other))
#define TW__CASE_TYPE(type, name) type: TW__CLASS_##name,
#define TW__CASE_VALUE(type, name) type: tw__value_##name,
#define TW__TYPE(x) ((int)TW__CHOOSE(x, TW__CASE_TYPE, TW__CLASS_POINTER, TW__CLASS_INT))
#define TW__VALUE(x) TW__CHOOSE(x, TW__CASE_VALUE, tw__value_POINTER, tw__value_INT)(x)

#endif
/* clang-format on */

#endif
