/* Lets a burst of lines through and then one a second, so that a bad cable does not flood the terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TW_THROTTLE_BURST 10
#define TW_THROTTLE_INTERVAL_MS 1000

/* Zero-initialise before use. */
struct tw_throttle {
    uint64_t paid_until_ms; /* each line that passes costs one interval */
    uint64_t refused;
};

static inline bool tw_throttle_pass(struct tw_throttle *throttle, uint64_t now_ms)
{
    uint64_t paid = throttle->paid_until_ms > now_ms ? throttle->paid_until_ms : now_ms;
    if (paid - now_ms > (uint64_t)(TW_THROTTLE_BURST - 1) * TW_THROTTLE_INTERVAL_MS) {
        throttle->refused++;
        return false;
    }
    throttle->paid_until_ms = paid + TW_THROTTLE_INTERVAL_MS;
    return true;
}
