/* The times in which a thread or an interrupt is known not to have executed: it was switched out, or an
 * interrupt ran over it. Where the trace does not tell, as after a gap, it is taken to execute. */
#pragma once

#include "export/job.h"

struct tw_pause {
    tw_id track;
    int64_t start_ns, end_ns;
};

struct tw_pauses *tw_pauses_find(struct tw_export *export);
void tw_pauses_free(struct tw_pauses *pauses);

/* The track's first pause that ends after this time; NULL if none does. Ask by track, and then by time. */
const struct tw_pause *tw_pauses_after(struct tw_pauses *pauses, tw_id track, int64_t time_ns);

/* Whether the trace ever shows the track executing. */
bool tw_pauses_know(const struct tw_pauses *pauses, tw_id track);
