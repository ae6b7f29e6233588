/* A program to trace. Its first argument names what it does, and it prints what the trace should show. */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <tracewire/linux.h>
#include <tracewire/marks.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), _exit(1)))
#define APART __attribute__((noinline))

static char **arguments;

static long long now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void in_threads(int count, void *(*work)(void *))
{
    pthread_t threads[16];
    for (int i = 0; i < count; i++) {
        CHECK(pthread_create(&threads[i], NULL, work, (void *)(intptr_t)i) == 0);
    }
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
}

/* For a scene that needs the recorder's thread, and so lasts until the test has seen enough. */
static bool is_input_open(void)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0;
}

static volatile unsigned sink;

APART static void hot_leaf(void)
{
    for (unsigned i = 0; i < 100000; i++) {
        sink += i;
    }
}

static void nested_zones(long count)
{
    for (long i = 0; i < count; i++) {
        TW_ZONE("outer");
        TW_ZONE("inner");
    }
}

/* ---- Every kind of event ---- */

static pthread_mutex_t queue = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_waiting;

static void *consume(void *unused)
{
    tw_thread_name(0, "a consumer with a long name");
    TW_LOCK("queue", &queue, TW_LOCK_WAITS);
    sem_post(&is_waiting);
    pthread_mutex_lock(&queue);
    TW_LOCK("queue", &queue, TW_LOCK_ACQUIRED);
    TW_FLOW_END("picture", 77);
    TW_INTERVAL_END("request", 5);
    TW_MUTEX_UNLOCK("queue", &queue);
    return unused;
}

static void messages(void)
{
    char *unterminated = memcpy(malloc(3), "abc", 3); /* NOLINT(bugprone-not-null-terminated-result) */
    char long_text[3000] = {0};
    memset(long_text, 'x', sizeof long_text - 1);
    TW_LOG_INFO("%d %ld %lu %lx %.2f %s %c\n", -1, -5000000000L, 18446744073709551615UL, 255UL, 2.5, "text",
                'c');
    TW_LOG_WARN("%.*s|%.2s|%5s|%p|100%%", 3, unterminated, unterminated, "pad", (char *)0x1234);
    TW_MESSAGE(TW_ERROR, "made %s already");
    TW_MESSAGE(TW_DEBUG, long_text);
    free(unterminated);
}

static void features(void)
{
    messages();
    for (int frame = 0; frame < 3; frame++) {
        TW_FRAME();
        TW_FRAME_MARK("audio");
        TW_COUNTER("depth", frame - 1);
        TW_COUNTER("gain", 0.5 * frame);
        char name[32];
        snprintf(name, sizeof name, "layer %d", frame);
        TW_ZONE_NAMED(name);
        TW_ZONE_NOTE("first");
        {
            TW_ZONE("read", frame, name);
        }
        TW_ZONE_NOTE(frame * 10);
        TW_ZONE_NOTE("second");
    }
    int status = -7;
    TW_ZONE_BEGIN("sleep");
    long long before = now_ns(CLOCK_MONOTONIC_RAW);
    usleep(30000);
    long long slept = now_ns(CLOCK_MONOTONIC_RAW) - before;
    TW_ZONE_END_WITH(status);
    printf("slept %lld\n", slept);

    TW_STATE("motor", "braking, hard");
    TW_STATE_VALUE("motor", 3);
    TW_FLOW_BEGIN("picture", 77);
    TW_INTERVAL_BEGIN("request", 5);
    pthread_t consumer;
    sem_init(&is_waiting, 0, 0);
    CHECK(TW_MUTEX_LOCK("queue", &queue) == 0);
    pthread_create(&consumer, NULL, consume, NULL);
    sem_wait(&is_waiting);
    TW_MUTEX_UNLOCK("queue", &queue);
    pthread_join(consumer, NULL);
    TW_STATE("motor", "off");
}

/* ---- Under the test's command: one line in, one line out ---- */

static void levels(void)
{
    TW_ZONE("always");
    TW_ZONE_AT(TW_DEBUG, "detail");
    TW_LOG_DEBUG("debug");
    TW_LOG_WARN("warn");
#undef TW_CATEGORY
#define TW_CATEGORY 3
    TW_ZONE("camera");
#undef TW_CATEGORY
#define TW_CATEGORY 0
}

static long resident_kb(void)
{
    char line[256];
    long kb = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status) != NULL) {
        kb = strncmp(line, "VmRSS:", 6) == 0 ? atol(line + 6) : kb;
    }
    fclose(status);
    return kb;
}

static long obey_line(const char *word, const char *rest)
{
    long number = atol(rest);
    if (strcmp(word, "port") == 0) {
        return tw_service_port();
    } else if (strcmp(word, "start") == 0) {
        return tw_service_start();
    } else if (strcmp(word, "stop") == 0) {
        tw_service_stop();
    } else if (strcmp(word, "token") == 0) {
        return tw_service_option("token", rest);
    } else if (strcmp(word, "recording") == 0) {
        return tw_is_recording();
    } else if (strcmp(word, "zones") == 0) {
        nested_zones(number);
    } else if (strcmp(word, "count") == 0) {
        for (long i = 0; i < number; i++) {
            TW_ZONE("counted");
            TW_LOG_INFO("%ld", i);
        }
    } else if (strcmp(word, "say") == 0) {
        long long before = now_ns(CLOCK_MONOTONIC_RAW);
        TW_LOG_INFO("%s", rest);
        printf("%lld ", before);
        return now_ns(CLOCK_MONOTONIC_RAW);
    } else if (strcmp(word, "begin") == 0) {
        TW_ZONE_BEGIN("long");
    } else if (strcmp(word, "end") == 0) {
        TW_ZONE_END();
    } else if (strcmp(word, "frame") == 0) {
        TW_FRAME();
    } else if (strcmp(word, "levels") == 0) {
        levels();
    } else if (strcmp(word, "level") == 0) {
        tw_set_level((uint32_t)number);
    } else if (strcmp(word, "spin") == 0) {
        hot_leaf();
    } else if (strcmp(word, "rename") == 0) {
        pthread_setname_np(pthread_self(), rest);
    } else if (strcmp(word, "close") == 0) {
        closefrom(3);
        for (int i = 0; i < 4; i++) {
            CHECK(fopen(rest, "a") != NULL);
        }
    } else {
        CHECK(strcmp(word, "resident") == 0);
        return resident_kb();
    }
    return 0;
}

static void obey(void)
{
    TW_CATEGORY_NAME(3, "camera");
    for (char line[256]; fgets(line, sizeof line, stdin) != NULL;) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = line + strcspn(line, " ");
        if (*rest != '\0') {
            *rest++ = '\0';
        }
        printf("%ld\n", obey_line(line, rest));
    }
}

/* ---- Hazards ---- */

static int handled;

static void handle(int number)
{
    TW_ZONE("handler");
    TW_COUNTER("signal", number);
    __atomic_add_fetch(&handled, 1, __ATOMIC_RELAXED);
}

/* Enough signals, in a thread that does nothing but record, for some to land inside a record. */
static void signals(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    long count = 0;
    for (; __atomic_load_n(&handled, __ATOMIC_RELAXED) < 100 && count < 1000000; count++) {
        nested_zones(1);
    }
    signal(SIGALRM, SIG_IGN);
    printf("outer %ld\nhandler %d\n", count, handled);
}

static pthread_key_t last_words;

static void say_last_words(void *unused)
{
    (void)unused;
    TW_ZONE("destructor");
}

static void *work_briefly(void *index)
{
    pthread_setspecific(last_words, &last_words);
    nested_zones(100);
    TW_MUTEX_LOCK("queue", &queue);
    TW_MUTEX_UNLOCK("queue", &queue);
    return index;
}

static void threads(void)
{
    pthread_key_create(&last_words, say_last_words);
    for (int round = 0; arguments[0] != NULL ? round < atoi(arguments[0]) : is_input_open(); round++) {
        in_threads(8, work_briefly);
        usleep(1000);
    }
}

static bool is_over;

static void *work_on(void *index)
{
    while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED)) {
        TW_ZONE("busy");
        usleep(50);
    }
    return index;
}

static void forks(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, work_on, NULL);
    for (int i = 0; i < 5; i++) {
        pid_t child;
        {
            TW_ZONE("across the fork");
            child = fork();
        }
        if (child == 0) {
            TW_LOG_INFO("child %d", i);
            nested_zones(1000);
            exit(0); /* with the recorder's destructor */
        }
        int status = -1;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
        TW_LOG_INFO("parent %d", i);
    }
    __atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
    pthread_join(worker, NULL);
}

static void plugins(void)
{
    for (char **path = arguments; *path != NULL; path++) {
        void *plugin = dlopen(*path, RTLD_NOW);
        CHECK(plugin != NULL);
        ((void (*)(void))dlsym(plugin, "plugin_work"))();
        CHECK(dlclose(plugin) == 0 && dlopen(*path, RTLD_NOW | RTLD_NOLOAD) == NULL);
    }
}

static void restarts(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, work_on, NULL);
    for (int i = 0; i < 3; i++) {
        tw_service_stop();
        CHECK(tw_service_start());
        TW_LOG_INFO("start %d", i);
    }
}

static void main_exits_first(void)
{
    pthread_t worker;
    pthread_key_create(&last_words, say_last_words);
    pthread_create(&worker, NULL, work_briefly, NULL);
    pthread_exit(NULL);
}

static void too_many_sites(void)
{
    for (uint32_t line = 1; line <= 66000; line++) {
        tw_zone_end(tw_zone_begin(tw_site("z", "", line, TW_ERROR)));
    }
    usleep(300000);
}

/* ---- Stacks, of static functions without frame pointers ---- */

static void *volatile kept;

APART static void hot_middle(size_t size)
{
    volatile char *room = __builtin_alloca(size); /* its frame is then found by the frame pointer */
    room[0] = 1;
    hot_leaf();
}

APART static void burn(void)
{
    while (is_input_open()) {
        TW_ZONE("burning");
        for (int i = 0; i < 10; i++) {
            hot_middle(16 + sink % 64);
        }
    }
}

static void forbid_perf(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0);
    CHECK(tw_service_start());
    nested_zones(10);
}

APART static void leak(void)
{
    kept = malloc(12345);
}

static void *allocate_briefly(void *index)
{
    for (int i = 0; i < 100; i++) {
        void *block = NULL;
        CHECK(posix_memalign(&block, 64, 1001) == 0);
        free(kept = realloc(kept = block, 1002));
    }
    return index;
}

APART static void allocate(void)
{
    TW_ZONE("allocating");
    leak();
    free(kept = calloc(3, 1111));
    in_threads(1, allocate_briefly);
}

/* What the golden files hold. */
static void everything(void)
{
    features();
    allocate();
    for (int i = 0; i < 300; i++) {
        TW_ZONE("burning");
        hot_middle(16 + sink % 64);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {
        {"features", features},
        {"everything", everything},
        {"obey", obey},
        {"signals", signals},
        {"threads", threads},
        {"forks", forks},
        {"plugins", plugins},
        {"restarts", restarts},
        {"main-exits-first", main_exits_first},
        {"burn", burn},
        {"allocate", allocate},
        {"forbid-perf", forbid_perf},
        {"too-many-sites", too_many_sites},
    };
    setvbuf(stdout, NULL, _IOLBF, 0);
    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].run();
            return 0;
        }
    }
    return 2;
}
