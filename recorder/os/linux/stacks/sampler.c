/* Samples one thread. The kernel copies its registers and the top of its stack, with no signal to it. */
#include <asm/perf_regs.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "stacks.h"

#define STACK_SIZE 16384
#define RING_SIZE (512u << 10)
#define LEAST_RING_SIZE (64u << 10)

/* A sample lists its registers in the order of their numbers. */
#ifdef __x86_64__
#define REGISTERS (1ull << PERF_REG_X86_BP | 1ull << PERF_REG_X86_SP | 1ull << PERF_REG_X86_IP)
enum {
    FP,
    SP,
    PC,
    REGISTER_COUNT
};
#define LINK_OF(registers) 0
#else
#define REGISTERS                                                                         \
    (1ull << PERF_REG_ARM64_X29 | 1ull << PERF_REG_ARM64_LR | 1ull << PERF_REG_ARM64_SP | \
     1ull << PERF_REG_ARM64_PC)
enum {
    FP,
    LINK,
    SP,
    PC,
    REGISTER_COUNT
};
#define LINK_OF(registers) (registers)[LINK]
#endif

struct sample {
    struct perf_event_header header;
    uint64_t ns, abi, registers[REGISTER_COUNT];
    uint64_t stack_size;
    uint64_t stack[STACK_SIZE / 8 + 1]; /* after it, how many of its bytes are real */
};

struct loss {
    struct perf_event_header header;
    uint64_t id, count;
};

struct tw__sampler {
    struct perf_event_mmap_page *page;
    size_t size;
    uint32_t tid;
};

/* The mapping keeps the event alive, so a thread costs the program no descriptor. */
struct tw__sampler *tw__sampler_open(uint32_t tid, uint32_t hz)
{
    struct perf_event_attr about = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof about,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = 1000000000u / hz,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC_RAW,
        .sample_regs_user = REGISTERS,
        .sample_stack_user = STACK_SIZE,
    };
    int fd = (int)syscall(SYS_perf_event_open, &about, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0) {
        return NULL;
    }
    struct tw__sampler opened = {.page = MAP_FAILED, .tid = tid};
    for (size_t ring = RING_SIZE; opened.page == MAP_FAILED && ring >= LEAST_RING_SIZE; ring /= 2) {
        opened.size = (size_t)getpagesize() + ring;
        opened.page = mmap(NULL, opened.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    }
    close(fd);
    struct tw__sampler *sampler = opened.page != MAP_FAILED ? malloc(sizeof *sampler) : NULL;
    if (sampler != NULL) {
        *sampler = opened;
    } else if (opened.page != MAP_FAILED) {
        munmap(opened.page, opened.size);
    }
    errno = ENOMEM;
    return sampler;
}

void tw__sampler_close(struct tw__sampler *sampler)
{
    munmap(sampler->page, sampler->size);
    free(sampler);
}

bool tw__sampler_has_samples(const struct tw__sampler *sampler)
{
    return TW__LOAD(&sampler->page->data_head) != sampler->page->data_tail;
}

static void copy_out(const struct perf_event_mmap_page *page, void *to, size_t size)
{
    const uint8_t *ring = (const uint8_t *)page + page->data_offset;
    size_t at = page->data_tail % page->data_size;
    size_t first = size < page->data_size - at ? size : page->data_size - at;
    memcpy(mempcpy(to, ring + at, first), ring, size - first);
}

static bool record(uint32_t tid, const struct sample *sample, uint64_t tick)
{
    const uint64_t *registers = sample->registers;
    size_t stack_size = sample->stack_size > 0 ? sample->stack[sample->stack_size / 8] : 0;
    const struct tw__snapshot snapshot = {
        registers[PC], registers[SP], registers[FP], LINK_OF(registers), (const uint8_t *)sample->stack,
        stack_size};
    uintptr_t functions[TW_LX_MAX_DEPTH];
    size_t count = tw__unwind(&snapshot, functions);

    struct tw__value values[2 + TW_LX_MAX_DEPTH] = {tw__value_UINT(tid), tw__value_UINT(tick)};
    for (size_t i = 0; i < count; i++) {
        values[2 + i] = tw__value_UINT(tw__frame_id(functions[i]));
    }
    return tw__write(TW_LX_WORD(0, TW_LX_SAMPLE), values, 2 + count);
}

uint64_t tw__sampler_read(struct tw__sampler *sampler, uint64_t ticks_per_second)
{
    static union {
        struct perf_event_header header;
        struct sample sample;
        struct loss loss;
    } entry;
    struct perf_event_mmap_page *page = sampler->page;
    uint64_t lost = 0, head = TW__LOAD(&page->data_head);
    struct tw_lx_clock now = tw__clock_now();
    while (page->data_tail != head) {
        copy_out(page, &entry, sizeof entry.header);
        copy_out(page, &entry, entry.header.size < sizeof entry ? entry.header.size : sizeof entry);
        TW__STORE(&page->data_tail, page->data_tail + entry.header.size);
        if (entry.header.type == PERF_RECORD_LOST) {
            lost += entry.loss.count;
        } else if (entry.header.type == PERF_RECORD_SAMPLE && entry.sample.abi == PERF_SAMPLE_REGS_ABI_64) {
            double age = (double)(int64_t)(now.ns - entry.sample.ns) * (double)ticks_per_second / 1e9;
            lost += !record(sampler->tid, &entry.sample, now.tick - (uint64_t)(int64_t)age);
        }
    }
    return lost;
}
