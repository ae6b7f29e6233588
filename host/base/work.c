#include "base/work.h"

#include <stdatomic.h>

static struct {
    const char *_Atomic doing;
    _Atomic uint64_t done, total, events, bytes;
    atomic_bool is_interrupted;
} work;

void tw_work_tell(const char *doing, uint64_t done, uint64_t total)
{
    atomic_store_explicit(&work.doing, doing, memory_order_relaxed);
    atomic_store_explicit(&work.done, done, memory_order_relaxed);
    atomic_store_explicit(&work.total, total, memory_order_relaxed);
}

void tw_work_count_bytes(uint64_t size)
{
    tw_work_tell("reading", atomic_fetch_add_explicit(&work.bytes, size, memory_order_relaxed) + size, 0);
}

void tw_work_count_events(uint64_t count)
{
    atomic_fetch_add_explicit(&work.events, count, memory_order_relaxed);
}

struct tw_work tw_work_now(void)
{
    return (struct tw_work){work.doing, work.done, work.total, work.events};
}

void tw_work_interrupt(void)
{
    work.is_interrupted = true;
}

bool tw_work_is_interrupted(void)
{
    return work.is_interrupted;
}
