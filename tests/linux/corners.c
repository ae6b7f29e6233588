/* Small programs whose locks, frames and allocations are easy to misread. The argument names one. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tracewire/linux.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void take_alone(void)
{
    for (int i = 0; i < 20; i++) {
        TW_MUTEX_LOCK("lock", &lock);
        TW_MUTEX_UNLOCK("lock", &lock);
    }
}

static void start_inside_a_hold(void)
{
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&lock, &recursive);
    TW_MUTEX_LOCK("lock", &lock);
    if (tw_service_start()) {
        take_alone();
    }
    TW_MUTEX_UNLOCK("lock", &lock);
}

static pthread_barrier_t pair;

static void *upload(void *unused)
{
    for (;;) {
        pthread_barrier_wait(&pair);
        {
            TW_ZONE("upload");
            pthread_barrier_wait(&pair);
            pthread_barrier_wait(&pair);
        }
        pthread_barrier_wait(&pair);
    }
    return unused;
}

/* The worker's zone lies around the main thread's, so it is the longer. */
static void mark_frames(void)
{
    pthread_t worker;
    pthread_barrier_init(&pair, NULL, 2);
    pthread_create(&worker, NULL, upload, NULL);
    for (int i = 0; i < 3; i++) {
        TW_FRAME();
        pthread_barrier_wait(&pair);
        pthread_barrier_wait(&pair);
        {
            TW_ZONE("render");
            usleep(1000);
        }
        pthread_barrier_wait(&pair);
        pthread_barrier_wait(&pair);
    }
}

static void *volatile block;
static volatile size_t too_many = SIZE_MAX;

/* NOLINTBEGIN(clang-analyzer-*): it takes these calls to succeed, and their blocks to leak. */
static void ask_for_too_much(void)
{
    void *aligned = NULL;
    block = malloc(too_many);
    block = calloc(too_many / 2 + 1, 2);
    block = posix_memalign(&aligned, 64, too_many / 2) == 0 ? aligned : NULL;
    block = realloc(block, too_many / 2);
    block = malloc(4321);
    if (realloc(block, too_many / 2) == NULL) {
        block = realloc(block, 0);
    }
}
/* NOLINTEND(clang-analyzer-*) */

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"alone", take_alone},
                  {"inside", start_inside_a_hold},
                  {"frames", mark_frames},
                  {"too-much", ask_for_too_much}};
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].run();
            return 0;
        }
    }
    return 2;
}
