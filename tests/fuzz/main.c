/* One libFuzzer program holds every target, as linking takes longer than a short run. libFuzzer passes over
 * options that begin with two dashes. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"

static const struct {
    const char *name;
    fuzz_target *run;
} targets[] = {
    {"native", fuzz_native},
    {"black-box", fuzz_black_box},
    {"linux", fuzz_linux},
    {"linux-box", fuzz_linux_box},
    {"psf", fuzz_psf},
    {"tracy", fuzz_tracy},
    {"tef", fuzz_tef},
    {"ctf", fuzz_ctf},
    {"ctf-folder", fuzz_ctf_folder},
    {"defmt", fuzz_defmt},
    {"recognise", fuzz_recognise},
    {"twt", fuzz_twt},
    {"api", fuzz_api},
    {"sql", fuzz_sql},
    {"budgets", fuzz_budgets},
    {"tflite", fuzz_tflite},
    {"tvm", fuzz_tvm},
    {"settings", fuzz_settings},
    {"itm", fuzz_itm},
    {"gdb", fuzz_gdb},
    {"openocd", fuzz_openocd},
    {"discovery", fuzz_discovery},
    {"socketio", fuzz_socketio},
    {"commands", fuzz_commands},
    {"requests", fuzz_requests},
};

static char **arguments;
static fuzz_target *chosen;

__attribute__((section("__libfuzzer_extra_counters"), aligned(64))) static uint8_t outcomes[1024];

void note_outcome(uint64_t outcome)
{
    outcomes[outcome % sizeof outcomes] = 1;
}

const char *option(const char *name)
{
    size_t size = strlen(name);
    for (char **at = arguments; *at != NULL; at++) {
        if (g_str_has_prefix(*at, "--") && g_str_has_prefix(*at + 2, name) && (*at)[2 + size] == '=') {
            return *at + 2 + size + 1;
        }
    }
    return NULL;
}

/* GLib's own way to stop is a signal at which libFuzzer does not save the input. */
static void stop_at_complaint(const char *domain, GLogLevelFlags level, const char *text, void *context)
{
    (void)domain, (void)level, (void)context;
    fprintf(stderr, "%s\n", text);
    abort();
}

int LLVMFuzzerInitialize(const int *count, char ***given);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerInitialize(const int *count, char ***given)
{
    (void)count;
    arguments = *given;
    g_log_set_default_handler(stop_at_complaint, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_strcmp0(option("target"), targets[i].name) == 0) {
            chosen = targets[i].run;
            return 0;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        fprintf(stderr, "%s%s", i == 0 ? "give --target= and one of: " : ", ", targets[i].name);
    }
    fputc('\n', stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    note_outcome(0);
    chosen((struct bytes){bytes, size});
    return 0;
}
