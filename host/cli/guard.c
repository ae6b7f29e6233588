#include "cli/guard.h"

#include <glib.h>
#include <signal.h>

static const struct tw_staged *volatile unfinished;

static void on_signal(int number)
{
    const struct tw_staged *staged = unfinished;
    if (staged != NULL) {
        tw_staged_discard(staged);
    }
    signal(number, SIG_DFL);
    raise(number);
}

void tw_guard_staged(const struct tw_staged *staged)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    unfinished = staged;
    for (size_t i = 0; staged != NULL && i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction former;
        if (sigaction(numbers[i], NULL, &former) == 0 && former.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
        }
    }
}
