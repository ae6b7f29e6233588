/* Percentiles of values that are all in memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The nearest rank, from 1, of a percentile with up to six decimals among `count` values, which is not 0. */
uint64_t tw_fractional_rank(uint64_t count, double percent);

/* The value with this rank. Reorders the values, of which none is a NaN. */
double tw_select(double *values, size_t count, uint64_t rank);
