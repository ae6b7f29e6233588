#include "analysis/diff/estimate.h"

#include <math.h>

#include "analysis/ranks.h"

#define MAX_BATCHES 16
#define MIN_BATCHES 5

#define LAYOUT_NS 50.0 /* what a run's layout in memory may be worth, on a computer */

static const struct {
    double percent;
    size_t least_batch; /* samples */
} figures[TW_FIGURE_COUNT] = {
    [TW_FIGURE_MEDIAN] = {50, 3},
    [TW_FIGURE_MEAN] = {NAN, 1},
    [TW_FIGURE_P99] = {99, 300},
};

static double figure_of(double *values, size_t count, enum tw_figure figure)
{
    if (figure != TW_FIGURE_MEAN) {
        return tw_select(values, count, tw_fractional_rank(count, figures[figure].percent));
    }
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum / (double)count;
}

/* Variances of the figure over consecutive batches, about its value for all of them. */
struct scatter {
    double plain;
    double typical; /* which a few disturbed batches do not move */
    double least;   /* not a variance, but the least of the figures */
};

static struct scatter scatter(double *values, size_t count, size_t batches, enum tw_figure figure,
                              double overall)
{
    double squares[MAX_BATCHES];
    double sum = 0, least = INFINITY;
    for (size_t i = 0; i < batches; i++) {
        size_t from = count * i / batches;
        double off = figure_of(values + from, count * (i + 1) / batches - from, figure) - overall;
        sum += squares[i] = off * off;
        least = fmin(least, overall + off);
    }
    double middle = tw_select(squares, batches, tw_fractional_rank(batches, 50));
    return (struct scatter){sum / (double)(batches - 1), TW_MAD_TO_SIGMA * TW_MAD_TO_SIGMA * middle, least};
}

static void shuffle(double *values, size_t count)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (size_t i = count; i > 1; i--) {
        size_t other = (size_t)g_rand_int_range(chance, 0, (gint32)i);
        double moved = values[i - 1];
        values[i - 1] = values[other];
        values[other] = moved;
    }
}

struct tw_estimate tw_estimate(const struct tw_series *series, enum tw_figure figure)
{
    size_t count = series->kept->len;
    g_autoptr(GArray) both = g_array_set_size(g_array_new(false, false, sizeof(double)), 2 * count);
    double *in_order = &g_array_index(both, double, 0);
    double *shuffled = in_order + count;
    for (size_t i = 0; i < count; i++) {
        in_order[i] = shuffled[i] = g_array_index(series->kept, struct tw_datum, i).value;
    }
    double of_kept = figure_of(shuffled, count, figure);
    bool is_mean = figure == TW_FIGURE_MEAN;
    struct tw_estimate estimate = {is_mean ? tw_series_mean(series) : of_kept, NAN, 0,
                                   is_mean ? 0 : series->tick, NAN};
    if (tw_is_of_computer(series)) {
        estimate.slack = LAYOUT_NS;
    }
    size_t batches = MIN(count / figures[figure].least_batch, MAX_BATCHES);
    if (batches < MIN_BATCHES) {
        return estimate;
    }

    /* What batches in time order scatter by, beyond what shuffled ones do, is drift. More samples do not
     * average it away: two runs may lie as far apart as a batch of one lay from the rest. */
    shuffle(shuffled, count);
    struct scatter in_time = scatter(in_order, count, batches, figure, of_kept);
    double by_chance = scatter(shuffled, count, batches, figure, of_kept).plain;
    double seen = figure == TW_FIGURE_MEDIAN ? fmin(in_time.plain, in_time.typical) : in_time.plain;
    double drift = fmax(0, seen - 2 * by_chance);
    estimate.variance = in_time.plain / (double)batches + drift / 2;
    estimate.freedom = (double)batches - 1;
    if (tw_is_of_computer(series) && tw_measures[series->measure].worse > 0 && figure != TW_FIGURE_P99) {
        estimate.quickest = in_time.least;
    }
    return estimate;
}

/* The chance that Student's t lies beyond `t` on either side (Abramowitz and Stegun, 26.7.3 and 26.7.4). */
static double tails(double t, unsigned freedom)
{
    double angle = atan(t / sqrt(freedom));
    double cosine = cos(angle);
    bool is_odd = freedom % 2 == 1;
    double term = is_odd ? cosine : 1;
    double sum = 0;
    for (unsigned power = is_odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return 1 - (is_odd ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum);
}

/* A neighbour may slow a computer for seconds, but only ever adds time. So a change is in doubt as far as the
 * quickest batches lack it, and it is no change if they show under a third of it. */
static double doubt_by_quickest(struct tw_estimate a, struct tw_estimate b)
{
    double change = b.value - a.value;
    double shown = (b.quickest - a.quickest) / change;
    return isfinite(shown) ? 1.5 * fabs(change) * (1 - CLAMP(shown, 0, 1)) : 0;
}

double tw_margin(struct tw_estimate a, struct tw_estimate b, double risk)
{
    double variance = a.variance + b.variance;
    double slack = fmax(a.slack, b.slack);
    if (!isfinite(variance) || variance == 0) {
        return variance == 0 ? slack : NAN;
    }
    /* Welch's degrees of freedom. */
    double share = a.variance / variance;
    unsigned freedom =
        (unsigned)(1 / (share * share / a.freedom + (1 - share) * (1 - share) / b.freedom) + 1e-9);
    double low = 0, high = 1e4;
    for (int i = 0; i < 30; i++) {
        double middle = (low + high) / 2;
        *(tails(middle, freedom) > risk ? &low : &high) = middle;
    }
    return fmax(high * sqrt(variance) + slack, doubt_by_quickest(a, b));
}
