/* The same zones for either tracer. Each line of input names a workload and a count, and gets a number back.
 */
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <unistd.h>

#ifdef TRACY_ENABLE
#include <tracy/Tracy.hpp>
#define ZONE(name) ZoneScopedN(name)
#define OWN_PORT 0
#else
#include <tracewire/linux.h>
#define ZONE(name) TW_ZONE(name)
#define OWN_PORT tw_service_port()
#endif
#include <tracewire/internal/linux/cpu.h>

extern "C" __attribute__((noinline)) void flat(long count)
{
    do {
        ZONE("flat");
        __asm__ volatile("" ::: "memory");
    } while (--count != 0);
}

static void read_clock_twice(long count)
{
    static uint64_t times[2];
    do {
        tw__stamp(&times[0]);
        tw__stamp(&times[1]);
        __asm__ volatile("" : : "r"(times) : "memory");
    } while (--count != 0);
}

/* 0 to 255 turns of a loop whose counter is in memory, before every begin and every end. */
static void gap()
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    for (volatile uint32_t left = state >> 24; left > 0; left = left - 1) {
    }
}

#define AROUND(name, inner) \
    gap();                  \
    {                       \
        ZONE(name);         \
        inner;              \
        gap();              \
    }

static void nested(long count)
{
    for (long i = 0; i < count; i += 5) {
        AROUND("a", AROUND("b", AROUND("c", AROUND("d", AROUND("e", )))))
    }
}

static long long now_ns(clockid_t clock)
{
    timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main()
{
    char word[16];
    for (long count; scanf("%15s %ld", word, &count) == 2; fflush(stdout)) {
        long long start = now_ns(CLOCK_THREAD_CPUTIME_ID);
        if (strcmp(word, "port") == 0) {
            printf("%d\n", OWN_PORT);
            continue;
        }
        if (strcmp(word, "cpu") == 0) {
            printf("%lld\n", now_ns(CLOCK_PROCESS_CPUTIME_ID));
            continue;
        }
        (strcmp(word, "flat") == 0 ? flat : strcmp(word, "nested") == 0 ? nested : read_clock_twice)(count);
        printf("%lld\n", now_ns(CLOCK_THREAD_CPUTIME_ID) - start);
    }
#ifdef TRACY_ENABLE
    _exit(0); /* it would wait for its server */
#endif
}
