/* A receiver starts each byte at a falling edge, which is an edge of one of the sender's bits. If those are r
 * of its own long, the line can change only r, 2r, 3r... bits later. So the places in a byte at which
 * neighbouring bits ever differ give r, whatever was sent. */
#include "cli/doctor/baud.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

enum {
    MIN_BYTES = 200,
    RARE_PER_MILLE = 5,
    LEAST_RATIO_PERCENT = 105,
    MOST_RATIO_PERCENT = 850,
};

#define CLOCK_ERROR 0.02

static const unsigned usual_rates[] = {1200,    2400,    4800,    9600,    14400,  19200,  38400,
                                       57600,   115200,  230400,  250000,  460800, 500000, 921600,
                                       1000000, 1500000, 2000000, 3000000, 4000000};

/* Bit k: data bit k can differ from the bit before it, which for the first is the start bit. */
static unsigned edges_at(double ratio)
{
    unsigned edges = 0;
    for (unsigned bit = 0; bit < 8; bit++) {
        edges |= (unsigned)(floor((bit + 0.5) / ratio) != floor((bit + 1.5) / ratio)) << bit;
    }
    return edges;
}

static unsigned edges_in(const uint8_t *bytes, size_t size)
{
    unsigned edges = 0;
    for (unsigned bit = 0; bit < 8; bit++) {
        size_t count = 0;
        for (size_t i = 0; i < size; i++) {
            count += (bytes[i] ^ bytes[i] << 1) >> bit & 1;
        }
        edges |= (unsigned)(count * 1000 > size * RARE_PER_MILLE) << bit;
    }
    return edges;
}

/* An edge that falls on a sample shows on either side of it, or on both. */
static bool fits(unsigned edges, double ratio)
{
    unsigned early = edges_at(ratio * (1 - CLOCK_ERROR)), late = edges_at(ratio * (1 + CLOCK_ERROR));
    return edges == early || edges == late || edges == edges_at(ratio) || edges == (early | late);
}

struct tw_baud_guess tw_baud_guess(const uint8_t *bytes, size_t size, unsigned baud)
{
    struct tw_baud_guess guess = {0};
    unsigned edges = edges_in(bytes, size);
    if (size < MIN_BYTES || edges == UINT8_MAX) {
        return guess;
    }
    if (edges == 0) {
        return (struct tw_baud_guess){.verdict = TW_BAUD_FAR_SLOWER};
    }
    for (unsigned percent = LEAST_RATIO_PERCENT; percent <= MOST_RATIO_PERCENT; percent++) {
        if (fits(edges, percent / 100.0)) {
            guess.least_ratio = guess.verdict == TW_BAUD_UNTOLD ? percent / 100.0 : guess.least_ratio;
            guess.most_ratio = percent / 100.0;
            guess.verdict = TW_BAUD_SLOWER;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(usual_rates) && guess.rate_count < TW_BAUD_MAX_GUESSES; i++) {
        if (usual_rates[i] < baud && fits(edges, (double)baud / usual_rates[i])) {
            guess.rates[guess.rate_count++] = usual_rates[i];
        }
    }
    return guess;
}
