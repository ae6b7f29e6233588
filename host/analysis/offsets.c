#include "analysis/offsets.h"

#include "index/snapshot.h"

#define MAX_ERROR_NS (UINT64_C(1) << 60)

/* That of the points on either side; with no time, of all. */
static uint64_t error_at(const struct tw_run_entry *run, const int64_t *ns)
{
    const struct tw_clock_point *low = run->points, *high = low + run->point_count - 1;
    while (ns != NULL && high - low > 1) {
        const struct tw_clock_point *middle = low + (high - low) / 2;
        *(middle->ns <= *ns ? &low : &high) = middle;
    }
    return MIN(ns != NULL ? MAX(low->error_ns, high->error_ns) : run->error_ns, MAX_ERROR_NS);
}

static struct tw_offset compare(const struct tw_snapshot *snapshot, tw_id first, tw_id second,
                                const int64_t *ns)
{
    const struct tw_run_entry *a = tw_catalog_run(&snapshot->catalog, first);
    const struct tw_run_entry *b = tw_catalog_run(&snapshot->catalog, second);
    if (a == NULL || b == NULL || a->point_count == 0 || b->point_count == 0) {
        return (struct tw_offset){first == second, first == second, 0};
    }
    const struct tw_clock_point *p = &a->points[a->point_count - 1], *q = &b->points[b->point_count - 1];
    if (first == second || (p->clock == q->clock && p->clock != 0)) {
        return (struct tw_offset){true, true, 0};
    }
    bool is_known = p->placing != TW_PLACED_ALONE && q->placing != TW_PLACED_ALONE;
    return (struct tw_offset){is_known, false, is_known ? (int64_t)(error_at(a, ns) + error_at(b, ns)) : 0};
}

struct tw_offset tw_query_offset_at(const struct tw_snapshot *snapshot, tw_id first, tw_id second, int64_t ns)
{
    return compare(snapshot, first, second, &ns);
}

struct tw_offset tw_query_offset(const struct tw_snapshot *snapshot, tw_id first, tw_id second)
{
    return compare(snapshot, first, second, NULL);
}
