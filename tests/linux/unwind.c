/* Walks a copy of its own stack as the sampler does, for where there is no perf_event_open. */
#include <stdio.h>

#include "../../recorder/os/linux/stacks/stacks.h"

#define APART __attribute__((noinline))

static uint8_t copy[8192];
static struct tw__snapshot snapshot = {.stack = copy};
static uintptr_t stack_end;

/* It calls nothing, so on AArch64 its return address stays in a register. */
APART static void leaf(void)
{
#ifdef __aarch64__
    __asm__ volatile("adr %0, .; mov %1, sp; mov %2, x29; mov %3, x30"
                     : "=r"(snapshot.pc), "=r"(snapshot.sp), "=r"(snapshot.fp), "=r"(snapshot.link));
#else
    __asm__ volatile("lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
                     : "=r"(snapshot.pc), "=r"(snapshot.sp), "=r"(snapshot.fp));
#endif
    for (size_t i = 0; i < sizeof copy && snapshot.sp + i < stack_end; i++) {
        copy[snapshot.stack_size++] = ((const volatile uint8_t *)snapshot.sp)[i];
    }
}

APART static void middle(size_t size)
{
    volatile char *room = __builtin_alloca(size);
    room[0] = 1;
    leaf();
}

static void print_stack(void)
{
    uintptr_t functions[TW_LX_MAX_DEPTH];
    size_t count = tw__unwind(&snapshot, functions);
    for (size_t i = 0; i < count; i++) {
        struct tw__module *module = tw__module_at(functions[i]);
        const char *name = module != NULL ? tw__symbol_at(module, functions[i] - module->bias) : "...";
        printf("%s%c", name != NULL ? name : "?", i + 1 < count ? ' ' : '\n');
    }
}

int main(int argc, char **argv)
{
    stack_end = (uintptr_t)argv;
    middle((size_t)argc * 100);
    tw__modules_refresh();
    print_stack();
    snapshot.stack_size = 0;
    print_stack();
    return 0;
}
