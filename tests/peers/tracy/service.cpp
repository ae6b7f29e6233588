// A Tracy client. With a number it records that many nested zones and no more; otherwise a little of all.
#include <time.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <tracy/Tracy.hpp>

static void dawdle()
{
    static unsigned state = 1;
    state = state * 1664525 + 1013904223;
    for (volatile unsigned left = state >> 24; left > 0; left = left - 1) {
    }
}

template <int depth> static void nest();

#define LEVEL(depth, inner)          \
    template <> void nest<depth>()   \
    {                                \
        ZoneScopedN("level" #depth); \
        dawdle();                    \
        inner;                       \
        dawdle();                    \
    }

LEVEL(5, )
LEVEL(4, nest<5>())
LEVEL(3, nest<4>())
LEVEL(2, nest<3>())
LEVEL(1, nest<2>())

static TracyLockableN(std::mutex, pool_lock, "pool lock");
static char blocks[20][16];

__attribute__((noinline)) static void allocate(int frame)
{
    ZoneScopedS(4);
    TracyAllocS(blocks[frame], 100 + frame, 4);
    if (frame % 10 != 0) {
        TracyFree(blocks[frame]);
    }
}

static void work()
{
    tracy::SetThreadName("worker");
    for (int i = 0; i < 10; i++) {
        ZoneScopedN("locked");
        std::lock_guard<LockableBase(std::mutex)> held(pool_lock);
    }
}

static void say_time()
{
    timespec now;
    char text[64];
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    TracyMessage(text, snprintf(text, sizeof text, "at %lld", now.tv_sec * 1000000000LL + now.tv_nsec));
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        for (long left = atol(argv[1]); left > 0; left -= 5) {
            nest<1>();
        }
        return 0;
    }
    std::thread worker(work);
    for (int frame = 0; frame < 20; frame++) {
        ZoneScopedN("step");
        ZoneValue(frame);
        ZoneText("text", 4);
        allocate(frame);
        TracyPlot("depth", int64_t{frame});
        say_time();
        FrameMark;
    }
    worker.join();
    TracyMessageL("100% done");
    puts("done");
    fflush(stdout);
    getchar();
}
