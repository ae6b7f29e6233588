/* A service with a planted wait and a deadlock. Run with an argument, it ends the flows that it began
 * without. */
#include <pthread.h>
#include <tracewire/linux.h>
#include <tracewire/marks.h>
#include <unistd.h>

#define REQUESTS 20
#define SLOW_REQUEST 7

static pthread_mutex_t cache = PTHREAD_MUTEX_INITIALIZER, left = PTHREAD_MUTEX_INITIALIZER,
                       right = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t pair;

/* In glibc, a mutex's first word is 2 once a thread waits for it. */
static void wait_for_a_waiter(pthread_mutex_t *mutex)
{
    while (__atomic_load_n((int *)mutex, __ATOMIC_RELAXED) != 2) {
        usleep(1000);
    }
}

static void *evict(void *unused)
{
    tw_thread_name(0, "janitor");
    TW_MUTEX_LOCK("cache", &cache);
    {
        TW_ZONE("evict");
        pthread_barrier_wait(&pair);
        wait_for_a_waiter(&cache);
        usleep(30000);
    }
    TW_MUTEX_UNLOCK("cache", &cache);
    return unused;
}

static void *lock_rightwards(void *unused)
{
    tw_thread_name(0, "first");
    TW_MUTEX_LOCK("left", &left);
    pthread_barrier_wait(&pair);
    TW_MUTEX_LOCK("right", &right);
    return unused;
}

static void *lock_leftwards(void *unused)
{
    tw_thread_name(0, "second");
    TW_MUTEX_LOCK("right", &right);
    pthread_barrier_wait(&pair);
    TW_MUTEX_LOCK("left", &left);
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t thread;
    pthread_barrier_init(&pair, NULL, 2);
    for (unsigned id = 0; id < REQUESTS; id++) {
        if (argc > 1) {
            TW_FLOW_END("reply", id);
            continue;
        }
        if (id == SLOW_REQUEST) {
            pthread_create(&thread, NULL, evict, NULL);
            pthread_barrier_wait(&pair);
        }
        TW_ZONE("request", id);
        TW_FLOW_BEGIN("reply", id);
        TW_MUTEX_LOCK("cache", &cache);
        TW_MUTEX_UNLOCK("cache", &cache);
    }
    if (argc == 1) {
        pthread_create(&thread, NULL, lock_rightwards, NULL);
        pthread_create(&thread, NULL, lock_leftwards, NULL);
        wait_for_a_waiter(&left);
        wait_for_a_waiter(&right);
    }
    return 0;
}
