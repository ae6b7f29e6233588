/* The toolchain comes without a C library. This is as much of the header as formats need. */
#ifndef BOARD_INTTYPES_H
#define BOARD_INTTYPES_H

#include <stdint.h>

#ifdef __clang__
#define BOARD_32 ""
#else
#define BOARD_32 "l"
#endif

#define PRId32 BOARD_32 "d"
#define PRIu32 BOARD_32 "u"
#define PRIx32 BOARD_32 "x"
#define PRId64 "lld"
#define PRIu64 "llu"
#define PRIx64 "llx"

#endif
