/* Deadlines, in milliseconds of a monotonic clock. */
#pragma once

#include <stdint.h>
#include <uv.h>

#define TW_NEVER INT64_MAX

static inline int64_t tw_now_ms(void)
{
    return (int64_t)(uv_hrtime() / 1000000);
}
