/* How well one run pins down a figure of the program that made it. docs/diff.md gives the method. */
#pragma once

#include "analysis/series/series.h"

#define TW_MAD_TO_SIGMA 1.4826 /* for a normal distribution */

enum tw_figure {
    TW_FIGURE_MEDIAN,
    TW_FIGURE_MEAN,
    TW_FIGURE_P99,
    TW_FIGURE_MAX, /* these two are not estimated */
    TW_FIGURE_MIN,
    TW_FIGURE_COUNT
};

struct tw_estimate {
    double value;
    double variance; /* NaN if there are too few samples to tell */
    double freedom;  /* degrees of */
    double slack;    /* by which the clock's step may have moved it */
    double quickest; /* its least value in a batch, for a time on a computer; otherwise NaN */
};

/* A clock of 1 GHz or more belongs to a CPU with caches, and an operating system that has other work. */
static inline bool tw_is_of_computer(const struct tw_series *series)
{
    return series->tick > 0 && series->tick <= 1;
}

/* The series has samples. */
struct tw_estimate tw_estimate(const struct tw_series *series, enum tw_figure figure);

/* Half the width of an interval around the difference of two estimates, which misses the true difference
 * with this probability. NaN if either has no variance. */
double tw_margin(struct tw_estimate a, struct tw_estimate b, double risk);
