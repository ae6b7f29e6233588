#include "analysis/diff/tail.h"

#include <math.h>

#include "analysis/ranks.h"

#define MIN_SAMPLES 15
#define STRETCHES 64
#define REACH 3 /* the bar lies so many times as far beyond the greatest sample as that beyond the median */

static double value_at(const struct tw_series *series, guint index)
{
    return g_array_index(series->kept, struct tw_datum, index).value;
}

static double percentile_of(const struct tw_series *series, double percent)
{
    guint count = series->kept->len;
    g_autofree double *values = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        values[i] = value_at(series, i);
    }
    return tw_select(values, count, tw_fractional_rank(count, percent));
}

/* The first sample is left out, as it is often cold. */
static double greatest_warm(const struct tw_series *series)
{
    double greatest = series->kept->len < series->count ? series->max : series->min;
    for (guint i = 1; i < series->kept->len; i++) {
        greatest = fmax(greatest, value_at(series, i));
    }
    return greatest;
}

bool tw_has_tail(const struct tw_series *series)
{
    const struct tw_measure_facts *measure = &tw_measures[series->measure];
    return measure->worse > 0 && !measure->is_share && series->kept->len >= MIN_SAMPLES;
}

double tw_tail_end(const struct tw_series *series)
{
    return fmax(greatest_warm(series), series->longest_unended);
}

struct tw_tail tw_tail_beyond(const struct tw_series *series, const struct tw_series *other)
{
    double end = tw_tail_end(other);
    double bar = end + fmax(REACH * (end - percentile_of(other, 50)), end / 2) + series->tick + other->tick;
    struct tw_tail tail = {.excess = tw_tail_end(series) - end};
    uint64_t stretches = 0;
    for (guint i = 1; i < series->kept->len; i++) {
        tail.count += value_at(series, i) > bar;
        stretches |= (uint64_t)(value_at(series, i) > bar) << (uint64_t)i * STRETCHES / series->kept->len;
    }
    tail.count += series->longest_unended > bar;
    tail.count = MAX(tail.count, tw_tail_end(series) > bar); /* it may not have been kept */
    tail.bursts = (unsigned)__builtin_popcountll(stretches);
    tail.chance = pow((double)series->count / (double)(series->count + other->count), tail.bursts);
    return tail;
}

double tw_longest_stall(const struct tw_series_set *set)
{
    const GPtrArray *all = tw_series_all(set);
    double longest = 0;
    for (guint i = 0; i < all->len; i++) {
        const struct tw_series *series = all->pdata[i];
        if (!tw_has_tail(series) || tw_measures[series->measure].unit != TW_UNIT_NS) {
            continue;
        }
        double greatest = greatest_warm(series);
        double usual = percentile_of(series, 90);
        if (greatest > 2 * usual + series->tick) {
            longest = fmax(longest, greatest - usual);
        }
        if (series->kind == TW_OF_INTERRUPT) {
            longest = fmax(longest, greatest);
        }
    }
    return longest;
}
