/* Eight stages of real work. The argument is the percentage by which `checksum` has more of it. */
#include <stdlib.h>
#include <string.h>
#include <tracewire/linux.h>

#define SIZE 4096

static unsigned data[SIZE], copy[SIZE];
static volatile unsigned sink;

static int compare(const void *a, const void *b)
{
    return (*(const unsigned *)a > *(const unsigned *)b) - (*(const unsigned *)a < *(const unsigned *)b);
}

static __attribute__((noinline)) void mix(unsigned rounds)
{
    unsigned state = sink;
    for (unsigned i = 0; i < rounds; i++) {
        state = (state ^ data[i % SIZE] ^ state >> 7) * 2654435761u;
        data[i % SIZE] = state;
    }
    sink = state;
}

#define STAGE(name, work)    \
    do {                     \
        TW_ZONE_NAMED(name); \
        work;                \
    } while (0)

int main(int argc, char **argv)
{
    unsigned extra = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    tw_service_start();
    sink = 1;
    for (int frame = 0; frame < 1000; frame++) {
        STAGE("capture", mix(SIZE));
        STAGE("copy", memcpy(copy, data, sizeof copy));
        STAGE("sort", qsort(copy, 200, sizeof *copy, compare));
        STAGE("filter", mix(2000 + data[0] % 2000));
        STAGE("checksum", mix(100 * (100 + extra)));
        STAGE("search", sink = memchr(data, 0, sizeof data) != NULL);
        STAGE("encode", mix(frame % 10 == 0 ? 8000 : 1000));
        STAGE("send", mix(500));
    }
    return 0;
}
