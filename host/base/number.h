/* Numbers as people read them. */
#pragma once

#include <stdint.h>

/* Returned by value, so that `tw_count(n).text` can stand in an argument list. */
struct tw_number {
    char text[40];
};

struct tw_number tw_count(uint64_t count);                       /* 1,234,567 */
struct tw_number tw_count_of(uint64_t count, const char *thing); /* 1 gap, 2 gaps */
struct tw_number tw_size(uint64_t bytes);                        /* 1.235 MB */
struct tw_number tw_duration(int64_t ns);                        /* 1.235 ms */
struct tw_number tw_time(int64_t ns);                            /* 0.001234567, in seconds */
