#include "cli/guard.h"

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/defer.h"
#include "base/work.h"
#include "cli/console.h"

static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};

static const struct tw_staged *volatile unfinished;
static const char *volatile last_words = "";
static void (*volatile loops_handler)(int);

/* The console's thread runs until the process ends, and would draw its meter over them. */
static void say_last_words(void)
{
    int terminal = last_words[0] != '\0' ? dup(STDERR_FILENO) : -1;
    if (terminal >= 0) {
        int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
        if (nowhere >= 0) {
            dup2(nowhere, STDERR_FILENO);
        }
        G_GNUC_UNUSED ssize_t written = write(terminal, last_words, strlen(last_words));
    }
}

static void on_signal(int number)
{
    if (tw_signal_is_deferred(number)) {
        return;
    }
    const struct tw_staged *staged = unfinished;
    if (staged != NULL) {
        tw_staged_discard(staged);
    }
    signal(number, SIG_DFL);
    say_last_words();
    raise(number);
}

/* Only a terminal is told: a pipe that nobody reads would keep the program alive. */
void tw_guard_signals(void)
{
    last_words = tw_console_is_terminal(TW_STDERR) ? TW_ERASE_LINE "tracewire: interrupted\n" : "";
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction former;
        if (sigaction(numbers[i], NULL, &former) == 0 && former.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
        }
    }
}

bool tw_guard_open(struct tw_staged *staged, const char *name, const char *const *files, bool overwrite,
                   struct tw_error *err)
{
    tw_guard_signals();
    tw_defer_signals();
    bool ok = tw_staged_open(staged, name, files, overwrite, err);
    unfinished = ok ? staged : NULL;
    tw_resume_signals();
    return ok;
}

void tw_guard_close(struct tw_staged *staged, struct tw_error *err)
{
    tw_staged_discard(staged);
    unfinished = NULL;
    tw_staged_name_in(staged, err);
    tw_staged_close(staged);
}

static void interrupt_work(int number)
{
    tw_work_interrupt();
    loops_handler(number);
}

void tw_guard_work(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
            action.sa_handler != SIG_DFL && action.sa_handler != interrupt_work) {
            loops_handler = action.sa_handler;
            action.sa_handler = interrupt_work;
            sigaction(numbers[i], &action, NULL);
        }
    }
}
