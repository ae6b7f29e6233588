#include "base/defer.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int deferrals, pending;

void tw_defer_signals(void)
{
    atomic_fetch_add(&deferrals, 1);
}

void tw_resume_signals(void)
{
    int number = atomic_fetch_sub(&deferrals, 1) == 1 ? atomic_exchange(&pending, 0) : 0;
    if (number != 0) {
        raise(number);
    }
}

bool tw_signal_is_deferred(int number)
{
    atomic_store(&pending, number);
    return atomic_load(&deferrals) > 0;
}
