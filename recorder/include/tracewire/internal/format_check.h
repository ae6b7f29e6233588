/* Has the compiler check a log's format against its arguments, without evaluating them. */
#ifndef TRACEWIRE_INTERNAL_FORMAT_CHECK_H
#define TRACEWIRE_INTERNAL_FORMAT_CHECK_H

/* Never called, and so never defined. */
int tw__printf_like(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* clang-format off */
#define TW__CHECK_FORMAT(...)                                \
    _Pragma("GCC diagnostic push")                           \
    _Pragma("GCC diagnostic error \"-Wformat\"")             \
    _Pragma("GCC diagnostic ignored \"-Wdouble-promotion\"") \
    (void)(0 && tw__printf_like("" __VA_ARGS__));            \
    _Pragma("GCC diagnostic pop")
/* clang-format on */

#endif
