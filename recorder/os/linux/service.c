/* The life of the service and of its one thread: start, stop, exit and fork. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

#define JOIN_MARGIN_S 1
#define ORPHAN_CHECK_MS 500

enum destination {
    TO_HOST,
    TO_FILE,
    TO_BLACK_BOX,
};

struct tw_lx_hello tw__hello;

static pthread_mutex_t life_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    pid_t pid; /* 0 unless the thread has been started, and not joined */
    pthread_t thread;
    enum destination destination;
    int file;     /* or -1 */
    int box_file; /* or -1; it stays open for its lock */
    uint32_t port;
    uint64_t stop_by;    /* nanoseconds; 0 until it is to stop */
    bool has_lost_files; /* the program has closed them */
    bool has_lost_main, has_main_key;
    pthread_key_t main_key;
    sigset_t mask_at_fork;
} service = {.file = -1, .box_file = -1};

/* ---- The thread ---- */

/* After pthread_exit() in main, the process ends with its last thread, which must not be this one. The main
 * thread is counted until then. */
static bool is_alone(void)
{
    char status[4096];
    const char *count =
        tw__file_read("/proc/self/status", status, sizeof status) ? strstr(status, "\nThreads:") : NULL;
    return count != NULL && strtol(count + strlen("\nThreads:"), NULL, 10) <= 2;
}

static void ask_to_stop(void)
{
    TW__SWAP_IF(&service.stop_by, &(uint64_t){0}, tw__now_ns() + TW__MS * 1000 * tw__options.exit_wait_s);
}

static int shorter(int pause_ms, int most_ms)
{
    return pause_ms >= 0 && pause_ms < most_ms ? pause_ms : most_ms;
}

static bool give_up_files(void)
{
    tw__filter_open(false);
    TW__STORE(&service.has_lost_files, true);
    return tw__complain("the program has closed the recorder's descriptors, so tracing ends");
}

/* One wait and the work after it. False when the service is over. */
static bool turn(void)
{
    bool is_served = service.destination == TO_HOST;
    bool is_orphan = TW__LOAD(&service.has_lost_main);
    if (is_orphan && is_alone()) {
        ask_to_stop();
    }
    uint64_t stop_by = TW__LOAD(&service.stop_by);
    if (stop_by != 0 && !is_served) {
        tw__recording_shut();
    } else if (stop_by != 0 && tw__server_take_leave()) {
        return false;
    }

    struct pollfd fds[1 + TW__SERVER_FDS] = {{tw__pool_bell(), POLLIN, 0}};
    int pause_ms = is_served ? tw__server_prepare(fds + 1) : tw__recording_pause_ms();
    pause_ms = stop_by != 0 ? shorter(pause_ms, 20)
               : is_orphan  ? shorter(pause_ms, ORPHAN_CHECK_MS)
                            : pause_ms;
    poll(fds, is_served ? TW__COUNT(fds) : 1, pause_ms);
    for (size_t i = 0; i < TW__COUNT(fds); i++) {
        if ((fds[i].revents & POLLNVAL) != 0) {
            return give_up_files();
        }
    }

    bool has_rung = fds[0].revents != 0 && read(fds[0].fd, &(uint64_t){0}, sizeof(uint64_t)) > 0;
    if (is_served) {
        tw__server_work(fds + 1, has_rung);
        return stop_by == 0 || tw__now_ns() < stop_by;
    }
    enum tw__progress progress = tw__recording_work(has_rung);
    if (progress == TW__BROKEN && errno == EBADF) {
        return give_up_files();
    }
    return progress == TW__BROKEN
               ? tw__complain("%s: cannot write, so tracing ends: %s", tw__options.file, strerror(errno))
               : progress == TW__GOING;
}

static void close_destination(void)
{
    if (service.destination == TO_HOST) {
        tw__server_close();
    } else {
        tw__recording_end();
    }
    if (service.file >= 0) {
        close(service.file);
        service.file = -1;
    }
}

static void *serve(void *unused)
{
    tw__become_service();
    pthread_setname_np(pthread_self(), "tracewire");
    while (turn()) {
    }
    TW__STORE(&service.port, 0);
    if (!service.has_lost_files) { /* else their numbers may be the program's by now */
        close_destination();
    }
    return unused;
}

/* ---- Starting and stopping ---- */

static void describe_process(void)
{
    static uint64_t instance;
    instance = instance != 0 ? instance : tw__now_ns();
    tw__hello = (struct tw_lx_hello){.instance = instance, .pid = (uint32_t)getpid()};
    tw__file_read("/proc/sys/kernel/random/boot_id", tw__hello.boot_id, sizeof tw__hello.boot_id);
    gethostname(tw__hello.device, sizeof tw__hello.device - 1);
    memcpy(tw__hello.name, tw__options.name, sizeof tw__hello.name);
}

static uint32_t block_count(void)
{
    return (tw__options.buffer_mb << 20) / TW_LX_BLOCK_SIZE;
}

/* The space is taken now: on a full disk, a store to the mapping would kill the process. */
static bool create_black_box(void)
{
    int fd = tw__file_create(tw__options.black_box);
    if (fd < 0) {
        return false;
    }
    int error = posix_fallocate(
        fd, 0, TW_LX_BOX_HEAD_SIZE + TW_LX_DEFINITIONS_SIZE + (off_t)block_count() * TW_LX_BLOCK_SIZE);
    if (error != 0 || !tw__pool_create(block_count(), fd)) {
        tw__complain("%s: cannot make a black box: %s", tw__options.black_box,
                     strerror(error != 0 ? error : errno));
        close(fd);
        return false;
    }
    service.box_file = fd;
    *tw__pool_box() = (struct tw_lx_box){
        .magic = TW_LX_BOX_MAGIC, .version = TW_LX_VERSION, .block_count = block_count(), .hello = tw__hello};
    sigset_t saved;
    tw__lock(&saved);
    tw__definitions_mirror(tw__pool_box());
    tw__unlock(&saved);
    return true;
}

static bool prepare_pool(void)
{
    bool wants_box = service.destination == TO_BLACK_BOX;
    if (tw__pool_exists()) {
        return wants_box == (tw__pool_box() != NULL) ||
               tw__complain("a process cannot change between a black box and streaming");
    }
    return wants_box ? create_black_box()
                     : tw__pool_create(block_count(), -1) ||
                           tw__complain("cannot make the buffer: %s", strerror(errno));
}

static bool open_destination(void)
{
    if (service.destination == TO_HOST) {
        return tw__server_open();
    }
    if (service.destination == TO_FILE && (service.file = tw__file_create(tw__options.file)) < 0) {
        return false;
    }
    tw__recording_begin(service.destination == TO_FILE ? service.file : TW__TO_BLACK_BOX, false,
                        tw__options.sample_hz);
    return true;
}

static void note_main_gone(void *unused)
{
    (void)unused;
    TW__STORE(&service.has_lost_main, true);
    if (tw__pool_exists()) {
        tw__pool_ring();
    }
}

static void watch_main(void)
{
    if (syscall(SYS_gettid) == getpid()) {
        service.has_main_key =
            service.has_main_key || pthread_key_create(&service.main_key, note_main_gone) == 0;
        if (service.has_main_key) {
            pthread_setspecific(service.main_key, &service);
        }
    }
}

/* The caller has blocked every signal, so the thread takes none. */
static bool start(void)
{
    if (TW__LOAD(&service.has_lost_files) || (service.pid != 0 && TW__LOAD(&service.stop_by) != 0)) {
        return tw__complain("the recorder cannot start again in this process");
    }
    if (service.pid != 0) {
        return true;
    }
    if (!tw__options_read()) {
        return false;
    }
    service.destination = tw__options.black_box[0] != '\0' ? TO_BLACK_BOX
                          : tw__options.file[0] != '\0'    ? TO_FILE
                                                           : TO_HOST;
    service.stop_by = 0;
    tw__clock_begin();
    describe_process();
    if (tw__options.level != TW_LX_OWN_CHOICE) {
        tw_set_level(tw__options.level);
    }
    if (!prepare_pool() || !open_destination()) {
        return false;
    }
    TW__STORE(&service.port, tw__hello.port);
    int error = pthread_create(&service.thread, NULL, serve, NULL);
    if (error != 0) {
        TW__STORE(&service.port, 0);
        close_destination();
        return tw__complain("cannot start a thread: %s", strerror(error));
    }
    service.pid = getpid();
    watch_main();
    tw__heap_connect(true);
    return true;
}

/* A child that was made without fork()'s handlers has no thread to stop. */
static void stop(void)
{
    if (service.pid != getpid()) {
        return;
    }
    tw__heap_connect(false);
    ask_to_stop();
    if (!TW__LOAD(&service.has_lost_files)) {
        tw__pool_ring();
    }
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += tw__options.exit_wait_s + JOIN_MARGIN_S;
    if (!pthread_equal(pthread_self(), service.thread) &&
        pthread_timedjoin_np(service.thread, NULL, &limit) == 0) {
        service.pid = 0;
    }
}

/* A handler that calls exit() must not find the lock held by the thread that it has interrupted. */
static void lock_life(sigset_t *saved)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, saved);
    pthread_mutex_lock(&life_lock);
}

static void unlock_life(const sigset_t *saved)
{
    pthread_mutex_unlock(&life_lock);
    pthread_sigmask(SIG_SETMASK, saved, NULL);
}

bool tw_service_option(const char *name, const char *value)
{
    sigset_t saved;
    lock_life(&saved);
    bool is_known = tw__options_set(name, value);
    unlock_life(&saved);
    return is_known;
}

static void wait_until(bool (*is_done)(void), uint32_t milliseconds)
{
    uint64_t limit = tw__now_ns() + milliseconds * TW__MS;
    while (!is_done() && tw_service_port() != 0 && tw__now_ns() < limit) {
        poll(NULL, 0, 2);
    }
}

/* A host that wants events counts only once they are collected, so that it misses none. */
static bool has_host(void)
{
    return tw_is_recording() || tw__server_is_declined();
}

bool tw_service_start(void)
{
    sigset_t saved;
    lock_life(&saved);
    bool is_started = start();
    uint32_t wait_ms = is_started ? tw__options.wait_s * 1000 : 0;
    unlock_life(&saved);
    wait_until(has_host, wait_ms);
    return is_started;
}

void tw_service_stop(void)
{
    sigset_t saved;
    lock_life(&saved);
    stop();
    unlock_life(&saved);
}

uint16_t tw_service_port(void)
{
    return (uint16_t)TW__LOAD(&service.port);
}

bool tw_service_wait(uint32_t milliseconds)
{
    wait_until(tw_is_recording, milliseconds);
    return tw_is_recording();
}

/* ---- Fork ---- */

static void before_fork(void)
{
    sigset_t saved;
    lock_life(&saved);
    service.mask_at_fork = saved;
    pthread_mutex_lock(&tw__loader_lock);
    tw__lock(&saved);
}

static void after_fork_in_parent(void)
{
    sigset_t all, saved = service.mask_at_fork;
    sigfillset(&all);
    tw__unlock(&all);
    pthread_mutex_unlock(&tw__loader_lock);
    unlock_life(&saved);
}

/* The child must not write to its parent's socket, file or box, nor keep them open. It starts afresh. */
static void after_fork_in_child(void)
{
    bool was_running = service.pid != 0 && service.stop_by == 0;
    sigset_t all, saved = service.mask_at_fork;
    sigfillset(&all);
    tw__definitions_mirror(NULL);
    tw__unlock(&all);
    pthread_mutex_unlock(&tw__loader_lock);

    tw__filter_open(false);
    tw__filter_override(0, 0);
    tw__lanes_forget();
    tw__drain_forget();
    tw__threads_forget();
    if (!service.has_lost_files) {
        tw__server_forget();
        tw__pool_forget();
        close(service.file);
        close(service.box_file);
        service.file = service.box_file = -1;
        service.pid = 0;
    }
    service.port = 0;
    service.has_lost_main = false;
    if (was_running && tw__options.follows_forks) {
        start();
    }
    unlock_life(&saved);
}

/* ---- Loading and unloading: before the program's own constructors, and after its destructors ---- */

__attribute__((constructor(101))) static void on_load(void)
{
    int error = errno;
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    if (tw__options_ask_for_start() && !tw__heap_gives_way()) {
        tw_service_start();
    }
    errno = error;
}

__attribute__((destructor(101))) static void on_unload(void)
{
    tw_service_stop();
    if (service.has_main_key) {
        pthread_key_delete(service.main_key);
    }
}
