#include "decode/batch.h"

void tw_batch_flush(struct tw_batch *batch)
{
    if (batch->count > 0) {
        batch->sink->events(batch->sink, batch->events, batch->count);
    }
    batch->count = batch->used = 0;
}
