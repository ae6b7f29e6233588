#include "analysis/offsets.h"

#include <glib.h>

#define MAX_ERROR_NS (UINT64_C(1) << 60)

struct tw_offset tw_query_offset(const struct tw_snapshot *snapshot, tw_id first, tw_id second)
{
    struct tw_run_info a, b;
    if (first == second) {
        return (struct tw_offset){true, true, 0};
    }
    if (!tw_query_run(snapshot, first, &a) || !tw_query_run(snapshot, second, &b) ||
        a.placing == TW_PLACED_ALONE || b.placing == TW_PLACED_ALONE) {
        return (struct tw_offset){0};
    }
    if (a.clock == b.clock) {
        return (struct tw_offset){true, true, 0};
    }
    return (struct tw_offset){
        true, false, (int64_t)(MIN(a.clock_error_ns, MAX_ERROR_NS) + MIN(b.clock_error_ns, MAX_ERROR_NS))};
}
