#include "analysis/ranks.h"

#include <math.h>

uint64_t tw_fractional_rank(uint64_t count, double percent)
{
    const uint64_t whole = 100000000;
    uint64_t share = (uint64_t)llround(percent * 1e6);
    uint64_t rank = count / whole * share + (count % whole * share + whole - 1) / whole;
    return rank > 0 ? rank : 1;
}

double tw_select(double *values, size_t count, uint64_t rank)
{
    ptrdiff_t wanted = (ptrdiff_t)rank - 1;
    uint64_t seed = count; /* pivots are scattered, so that no order of the values is a slow one */
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        seed = seed * UINT64_C(6364136223846793005) + 1;
        double pivot = values[low + (ptrdiff_t)((seed >> 24) % (uint64_t)(high - low + 1))];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot) {
                left++;
            }
            while (values[right] > pivot) {
                right--;
            }
            if (left <= right) {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = wanted > right ? left : low;
        high = wanted < left ? right : high;
    }
    return values[wanted];
}
