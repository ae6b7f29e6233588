/* Writes the stream of an imagined Linux service (docs/linux-format.md) to standard output.
 *
 * Usage: workload ZONES THREADS NAMES DEPTH SEED
 *
 * Threads take turns on up to eight cores and run jobs. A job is DEPTH nested zones, with now and then a
 * further leaf beside one, and random times between all events. Some jobs log, and some set a counter. In one
 * job, the innermost zone takes SLOW_TICKS. The zones have NAMES names, or DEPTH if that is more. */
#include <stdio.h>
#include <stdlib.h>
#include <tracewire/internal/linux/format.h>

#define CORES 8
#define TICKS_PER_SECOND 1000000000
#define FIRST_TICK 1000000
#define PASS_TICKS 1000000 /* between marks, and a thread's turn */
#define SLOW_TICKS 50000000
#define SLOW_AT 0.618 /* of the zones */
#define TIME_ORDER 7
#define FULL_SIZE (16u << 10)

enum {
    LOG_SITE = 1,
    COUNTER_SITE,
    NAMING_SITE,
    FIRST_ZONE_SITE
};

/* The format numbers only so many sites. Further names are sent as text, as a program would. */
#define STATIC_NAMES (TW_LX_MAX_ID - FIRST_ZONE_SITE)

static struct {
    uint64_t zones, threads, names, depth;
} wanted;

static uint64_t random_state, zones, jobs, events;
static bool has_been_slow;

static uint32_t random_below(uint32_t limit)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((random_state >> 32) * limit >> 32);
}

/* ---- Packets ---- */

static void send_packet(enum tw_lx_type type, const void *payload, size_t size)
{
    static uint8_t bytes[sizeof(struct tw_lx_header) + TW_LX_MAX_PAYLOAD];
    static uint32_t sequence;
    memcpy(bytes + sizeof(struct tw_lx_header), payload, size);
    if (fwrite(bytes, tw_lx_seal(bytes, type, size, type == TW_LX_HELLO ? 0 : ++sequence), 1, stdout) != 1) {
        exit(EXIT_FAILURE);
    }
}

static void send_mark(enum tw_lx_type type, uint64_t tick)
{
    const struct tw_lx_mark mark = {{{tick, tick}, TICKS_PER_SECOND, (int64_t)tick}, events, 0};
    send_packet(type, &mark, sizeof mark);
}

static void send_site(uint32_t id, const char *name)
{
    struct {
        struct tw_lx_definition head;
        char texts[64];
    } site = {{.size = sizeof site, .kind = TW_LX_SITE, .level = 2, .id = id, .number = id}, ""};
    snprintf(site.texts, sizeof site.texts, "%s%cworkload.c", name, '\0');
    send_packet(TW_LX_DEFINITIONS, &site, sizeof site);
}

static struct {
    struct tw_lx_events head;
    uint64_t time;
    size_t bit_count, args_size;
    uint32_t prediction, predictions[TW_LX_PREDICTIONS];
} packet;

static uint8_t bits[2 * FULL_SIZE], args[2 * FULL_SIZE];

static void open_packet(struct tw_lx_thread thread, uint64_t time)
{
    memset(&packet, 0, sizeof packet);
    packet.head =
        (struct tw_lx_events){.time = time, .before = events, .thread = thread, .order = TIME_ORDER};
    packet.time = time;
    bits[0] = 0;
}

static void close_packet(void)
{
    static char whole[TW_LX_MAX_PAYLOAD];
    packet.head.bits_size = (uint32_t)((packet.bit_count + 7) / 8);
    char *end = mempcpy(whole, &packet.head, sizeof packet.head);
    end += sprintf(end, "worker %u", packet.head.thread.serial) + 1;
    end = mempcpy(mempcpy(end, bits, packet.head.bits_size), args, packet.args_size);
    send_packet(TW_LX_EVENTS, whole, (size_t)(end - whole));
    events += packet.head.count;
}

static inline void put_bits(uint64_t value, unsigned count)
{
    uint8_t *at = &bits[packet.bit_count / 8];
    uint64_t word = *at | value << packet.bit_count % 8;
    memcpy(at, &word, sizeof word);
    packet.bit_count += count;
}

/* Below 2^27. */
static inline void put_number(uint64_t value, unsigned order)
{
    value += UINT64_C(1) << order;
    unsigned top = 63u ^ (unsigned)__builtin_clzll(value), zeros = top - order;
    put_bits(((value ^ UINT64_C(1) << top) * 2 + 1) << zeros, zeros + 1 + top);
}

static inline void put_event(uint32_t word, uint32_t ticks, const void *arguments, size_t size)
{
    if (packet.bit_count / 8 + packet.args_size >= FULL_SIZE) {
        close_packet();
        open_packet(packet.head.thread, packet.time);
    }
    word |= size > 0 ? TW_LX_HAS_ARGS : 0;
    if (word == TW_LX_PLAIN_END) {
        put_bits(1, 1);
    } else {
        bool is_predicted = packet.predictions[packet.prediction] == word;
        put_bits(is_predicted ? 2 : 0, 2);
        if (!is_predicted) {
            put_number(word, TW_LX_WORD_ORDER);
        }
        packet.predictions[packet.prediction] = word;
        packet.prediction = tw_lx_prediction(word);
    }
    if (size > 0) {
        put_number(size, TW_LX_SIZE_ORDER);
        memcpy(args + packet.args_size, arguments, size);
        packet.args_size += size;
    }
    put_number(ticks, TIME_ORDER);
    packet.time += ticks;
    packet.head.count++;
}

/* ---- The program ---- */

/* Mostly a short loop, and now and then a miss in a cache or an interrupt. */
static uint32_t some_ticks(void)
{
    uint32_t draw = random_below(1u << 16);
    return 20 + (draw >> 8) + ((draw & 0xff) == 0 ? random_below(8000) : 0);
}

static int spell(char *text, size_t size, uint64_t name)
{
    static const char *const stages[] = {"request", "decode", "filter", "convolve", "multiply"};
    return name < 5 ? snprintf(text, size, "%s", stages[name])
                    : snprintf(text, size, "step %lu", (unsigned long)name);
}

static void begin_zone(uint64_t name, uint32_t ticks)
{
    zones++;
    if (name < STATIC_NAMES) {
        put_event(TW_LX_WORD(FIRST_ZONE_SITE + name, TW_LX_ZONE_BEGIN), ticks, NULL, 0);
    } else {
        char text[32] = {TW_LX_STRING};
        text[1] = (char)spell(text + 2, sizeof text - 2, name);
        put_event(TW_LX_WORD(NAMING_SITE, TW_LX_ZONE_NAMED), ticks, text, 2 + (size_t)text[1]);
    }
}

static void put_small_number(uint32_t site, enum tw_lx_kind kind)
{
    const uint8_t number[] = {TW_LX_UINT, (uint8_t)random_below(128)};
    put_event(TW_LX_WORD(site, kind), some_ticks(), number, sizeof number);
}

/* Names 0 to DEPTH - 1 are those of the levels. Leaves have the others, at random. */
static void run_job(void)
{
    uint64_t depth = wanted.zones - zones < wanted.depth ? wanted.zones - zones : wanted.depth;
    for (uint64_t level = 0; level < depth; level++) {
        begin_zone(level, some_ticks() + (level == 0 ? random_below(2000) : 0));
    }
    bool is_slow = !has_been_slow && (double)zones >= SLOW_AT * (double)wanted.zones;
    has_been_slow |= is_slow;
    put_event(TW_LX_PLAIN_END, is_slow ? SLOW_TICKS : some_ticks(), NULL, 0);
    for (uint64_t level = 1; level < depth; level++) {
        if (wanted.names > wanted.depth && zones < wanted.zones && random_below(4) == 0) {
            begin_zone(wanted.depth + random_below((uint32_t)(wanted.names - wanted.depth)), some_ticks());
            put_event(TW_LX_PLAIN_END, some_ticks(), NULL, 0);
        }
        put_event(TW_LX_PLAIN_END, some_ticks(), NULL, 0);
    }
    jobs++;
    if (jobs % 16 == 0) {
        put_small_number(COUNTER_SITE, TW_LX_COUNTER);
    }
    if (jobs % 200 == 0) {
        put_small_number(LOG_SITE, TW_LX_LOG);
    }
}

static void introduce(void)
{
    const struct tw_lx_hello hello = {.instance = 1, .pid = 100, .device = "bench", .name = "workload"};
    send_packet(TW_LX_HELLO, &hello, sizeof hello);
    send_mark(TW_LX_START, FIRST_TICK);
    send_site(LOG_SITE, "served client %u");
    send_site(COUNTER_SITE, "queue length");
    send_site(NAMING_SITE, "");
    for (uint32_t name = 0; (name < wanted.names || name < wanted.depth) && name < STATIC_NAMES; name++) {
        char text[32];
        spell(text, sizeof text, name);
        send_site(FIRST_ZONE_SITE + name, text);
    }
}

static void run(void)
{
    const uint32_t cores = wanted.threads < CORES ? (uint32_t)wanted.threads : CORES;
    uint64_t times[CORES], last = FIRST_TICK;
    uint32_t threads[CORES];
    for (uint32_t core = 0; core < cores; core++) {
        times[core] = FIRST_TICK;
        threads[core] = core;
    }
    for (uint64_t until = FIRST_TICK + PASS_TICKS; zones < wanted.zones; until += PASS_TICKS) {
        /* So that every thread has several turns, however few zones there are. */
        uint64_t turn_zones = wanted.threads > CORES ? wanted.zones / wanted.threads / 8 + 1 : UINT32_MAX;
        for (uint32_t core = 0; core < cores; core++) {
            while (times[core] < until && zones < wanted.zones) {
                uint32_t thread = threads[core];
                open_packet((struct tw_lx_thread){101 + thread, 1 + thread, (uint16_t)(1 + core), 0},
                            times[core]);
                for (uint64_t end = zones + turn_zones;
                     packet.time < until && zones < end && zones < wanted.zones;) {
                    run_job();
                }
                close_packet();
                times[core] = packet.time;
                last = packet.time > last ? packet.time : last;
                threads[core] = thread + cores < wanted.threads ? thread + cores : core;
            }
        }
        send_mark(zones < wanted.zones ? TW_LX_MARK : TW_LX_END, zones < wanted.zones ? until : last);
    }
}

int main(int argc, char **argv)
{
    uint64_t *const numbers[] = {&wanted.zones, &wanted.threads, &wanted.names, &wanted.depth, &random_state};
    for (int i = 0; i < 5; i++) {
        if (argc != 6 || (*numbers[i] = strtoull(argv[1 + i], NULL, 10)) == 0) {
            fputs("usage: workload ZONES THREADS NAMES DEPTH SEED, all above 0\n", stderr);
            return 2;
        }
    }
    introduce();
    run();
    return fflush(stdout) != 0;
}
