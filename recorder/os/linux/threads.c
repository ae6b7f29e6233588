/* Follows the threads that the kernel lists, for their names and to sample them. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stacks/stacks.h"

#define SCANS_PER_NAMING 10

struct thread {
    uint32_t tid;
    bool is_listed, has_name;
    char name[17];
    struct tw__sampler *sampler;
};

static struct thread threads[TW_LX_MAX_LANES];
static struct {
    size_t count;
    uint32_t sample_hz;
    uint64_t ticks_per_second;
    uint64_t scans;
    uint64_t lost, lost_told;
    bool told_of_memory;
} all;

static void refuse_sampling(int error)
{
    char paranoia[16] = "unknown";
    tw__file_read("/proc/sys/kernel/perf_event_paranoid", paranoia, sizeof paranoia);
    if (error == EACCES || error == EPERM) {
        tw__notice(
            "sampling is not permitted: kernel.perf_event_paranoid is %s and must be 2 or less, unless the "
            "service has CAP_PERFMON; and a container or a seccomp filter must allow perf_event_open. All "
            "else is recorded",
            paranoia);
    } else {
        tw__notice(
            "sampling is not available: perf_event_open: %s; the kernel needs CONFIG_PERF_EVENTS, and an "
            "emulator may lack it. All else is recorded",
            strerror(error));
    }
    all.sample_hz = 0;
}

static void start_sampling(struct thread *thread)
{
    thread->sampler = tw__sampler_open(thread->tid, all.sample_hz);
    if (thread->sampler != NULL || errno == ESRCH) {
        return;
    }
    if (errno != ENOMEM && errno != EMFILE) {
        refuse_sampling(errno);
    } else if (!all.told_of_memory) {
        all.told_of_memory = true;
        tw__notice("some threads are not sampled, first %u: raise the service's limits on locked memory "
                   "(ulimit -l) and on open files",
                   thread->tid);
    }
}

static void stop_sampling(struct thread *thread)
{
    if (thread->sampler != NULL) {
        tw__sampler_close(thread->sampler);
        thread->sampler = NULL;
    }
}

static void read_samples(const struct thread *thread)
{
    if (thread->sampler != NULL && tw__sampler_has_samples(thread->sampler)) {
        tw__modules_refresh();
        all.lost += tw__sampler_read(thread->sampler, all.ticks_per_second);
    }
}

static void record_name(struct thread *thread)
{
    char path[64], name[sizeof thread->name];
    snprintf(path, sizeof path, "/proc/self/task/%u/comm", thread->tid);
    if (tw__file_read(path, name, sizeof name) &&
        (!thread->has_name || strcmp(name, thread->name) != 0 || tw__pool_box() != NULL)) {
        const struct tw__value values[] = {tw__value_UINT(thread->tid), tw__value_STRING(name)};
        thread->has_name = tw__write(TW_LX_WORD(0, TW_LX_THREAD_NAME), values, 2);
        memcpy(thread->name, name, sizeof name);
    }
}

static void list(uint32_t tid)
{
    struct thread *thread = threads;
    while (thread < threads + all.count && thread->tid != tid) {
        thread++;
    }
    if (thread == threads + TW__COUNT(threads)) {
        return;
    }
    if (thread == threads + all.count) {
        all.count++;
        *thread = (struct thread){.tid = tid};
        if (all.sample_hz != 0) {
            start_sampling(thread);
        }
    }
    thread->is_listed = true;
    if (!thread->has_name || all.scans % SCANS_PER_NAMING == 0) {
        record_name(thread);
    }
}

void tw__threads_scan(void)
{
    DIR *folder = opendir("/proc/self/task");
    if (folder == NULL) {
        return;
    }
    all.scans++;
    uint32_t own = (uint32_t)syscall(SYS_gettid);
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        uint32_t tid = (uint32_t)strtoul(entry->d_name, NULL, 10);
        if (tid != 0 && tid != own) {
            list(tid);
        }
    }
    closedir(folder);
    for (size_t i = all.count; i-- > 0;) {
        if (threads[i].is_listed) {
            threads[i].is_listed = false;
        } else {
            read_samples(&threads[i]);
            stop_sampling(&threads[i]);
            threads[i] = threads[--all.count];
        }
    }
}

void tw__threads_begin(uint32_t sample_hz, uint64_t ticks_per_second)
{
    all.sample_hz = sample_hz;
    all.ticks_per_second = ticks_per_second;
    tw__threads_scan();
}

/* Losses are told when they have doubled, and at the end. */
void tw__threads_read_samples(bool is_last)
{
    for (size_t i = 0; i < all.count; i++) {
        read_samples(&threads[i]);
    }
    if (all.lost > all.lost_told * (is_last ? 1 : 2)) {
        all.lost_told = all.lost;
        tw__notice("%" PRIu64 " samples were lost so far, as the service or the host fell behind", all.lost);
    }
}

bool tw__threads_are_sampled(void)
{
    return all.sample_hz != 0;
}

void tw__threads_end(void)
{
    for (size_t i = 0; i < all.count; i++) {
        stop_sampling(&threads[i]);
    }
    tw__threads_forget();
}

/* A child does not inherit the samplers' mappings. */
void tw__threads_forget(void)
{
    memset(&all, 0, sizeof all);
}
