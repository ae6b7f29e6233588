/* What the bytes of a UART tell of the sender's rate, if the receiver ran faster. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TW_BAUD_MAX_GUESSES 4

enum tw_baud_verdict {
    TW_BAUD_UNTOLD,     /* the rates agree, or the sender is the faster one */
    TW_BAUD_SLOWER,     /* the sender is slower, by one of the ratios */
    TW_BAUD_FAR_SLOWER, /* by more than eight times, so that a bit outlasts a whole byte */
};

struct tw_baud_guess {
    enum tw_baud_verdict verdict;
    double least_ratio, most_ratio;
    unsigned rates[TW_BAUD_MAX_GUESSES]; /* the usual ones that fit */
    size_t rate_count;
};

/* `baud` is the receiver's. */
struct tw_baud_guess tw_baud_guess(const uint8_t *bytes, size_t size, unsigned baud);
