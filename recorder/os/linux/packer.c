/* Packs a lane's records into a packet of bits: a zone's end is one bit, a site that follows the same site as
 * last time is two, and the time since the event before has a code that adapts to the lane's pace. */
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "internal.h"

#define FULL_SIZE (16u << 10)
#define FIRST_ORDER 8
#define MAX_ORDER 24

/* A block's records take less than twice their own size, whatever their times. */
#define ROOM (FULL_SIZE + 2 * TW_LX_BLOCK_SIZE)

struct bits {
    uint8_t *at;
    uint64_t waiting;
    unsigned count; /* of those, less than 8 */
};

static struct {
    struct tw_lx_events head; /* its count is 0 if no packet is open */
    char name[sizeof((struct tw_lx_block *)0)->name];
    uint64_t time;
    uint64_t magnitudes; /* the sum of the deltas' lengths */
    struct bits bits;
    uint32_t args_size;
    uint32_t prediction, predictions[TW_LX_PREDICTIONS];
} packet;

static uint8_t bit_bytes[ROOM], arg_bytes[ROOM];
static uint8_t orders[TW_LX_MAX_LANES]; /* 1 + what suited the lane's last packet */
static uint64_t events;

#ifdef __x86_64__
static bool has_bmi2;

/* Not __builtin_cpu_supports, which a program that another language links may lack. */
static void look_at_cpu(void)
{
    unsigned unused, features = 0, extended = 0;
    __get_cpuid_count(7, 0, &unused, &features, &unused, &unused);
    __get_cpuid(0x80000001, &unused, &unused, &extended, &unused);
    has_bmi2 = (features & bit_BMI2) != 0 && (extended & bit_LZCNT) != 0;
}
#endif

void tw__packer_reset(void)
{
#ifdef __x86_64__
    look_at_cpu();
#endif
    packet.head.count = 0;
    events = 0;
}

uint64_t tw__packer_events(void)
{
    return events;
}

/* At most 56 bits, the lowest first. */
static inline void put(struct bits *bits, uint64_t value, unsigned count)
{
    bits->waiting |= value << bits->count;
    bits->count += count;
    memcpy(bits->at, &bits->waiting, sizeof bits->waiting);
    bits->at += bits->count / 8;
    bits->waiting >>= bits->count & ~7u;
    bits->count %= 8;
}

static inline unsigned top_bit(uint64_t value)
{
    return 63u ^ (unsigned)__builtin_clzll(value);
}

/* The exponential Golomb code, of any length: of `value + 2^order`, a zero for each bit past the order, a
 * one, and the bits below the top one. */
static __attribute__((noinline)) struct bits put_long(struct bits bits, uint64_t value, unsigned order)
{
    value += UINT64_C(1) << order;
    unsigned top = top_bit(value), zeros = top - order, low = top / 2;
    put(&bits, 0, zeros / 2);
    put(&bits, UINT64_C(1) << (zeros - zeros / 2), zeros - zeros / 2 + 1);
    put(&bits, value & ((UINT64_C(1) << low) - 1), low);
    put(&bits, (value ^ UINT64_C(1) << top) >> low, top - low);
    return bits;
}

void tw__packer_flush(void)
{
    struct tw_lx_events *head = &packet.head;
    if (head->count == 0) {
        return;
    }
    static uint8_t whole[TW_LX_MAX_PAYLOAD];
    head->bits_size = (uint32_t)(packet.bits.at - bit_bytes) + (packet.bits.count > 0);
    uint8_t *end = mempcpy(whole, head, sizeof *head);
    end = mempcpy(end, packet.name, strlen(packet.name) + 1);
    end = mempcpy(mempcpy(end, bit_bytes, head->bits_size), arg_bytes, packet.args_size);
    tw__outbox_put(TW_LX_EVENTS, whole, (size_t)(end - whole));

    /* The code is shortest where about half of the deltas are a bit longer than the order. */
    uint64_t order = (packet.magnitudes - packet.magnitudes / 64) / head->count;
    orders[head->thread.lane] = (uint8_t)(1 + (order < MAX_ORDER ? order : MAX_ORDER));
    events += head->count;
    head->count = 0;
}

static void open_packet(const struct tw_lx_block *block, uint64_t time)
{
    unsigned order = orders[block->thread.lane];
    memset(&packet, 0, sizeof packet);
    packet.head = (struct tw_lx_events){.time = time,
                                        .before = events,
                                        .thread = block->thread,
                                        .order = order > 0 ? order - 1 : FIRST_ORDER};
    memcpy(packet.name, block->name, sizeof packet.name);
    packet.time = time;
    packet.bits.at = bit_bytes;
}

static bool can_go_on(const struct tw_lx_block *block)
{
    return packet.head.count > 0 && memcmp(&packet.head.thread, &block->thread, sizeof block->thread) == 0 &&
           (block->name[0] == '\0' || strcmp(packet.name, block->name) == 0) &&
           (size_t)(packet.bits.at - bit_bytes) + packet.args_size < FULL_SIZE;
}

static inline __attribute__((always_inline)) void take(struct tw__slot *slot)
{
    const uint8_t *start = (const uint8_t *)slot->block;
    const struct tw_lx_record *record = (const void *)(start + slot->read);
    const struct tw_lx_record *end = (const void *)(start + TW_LX_BLOCK_SIZE);
    if (record == end || TW__LOAD(&record->word) == 0) {
        return;
    }
    if (!can_go_on(slot->block)) {
        tw__packer_flush();
        open_packet(slot->block, record->time);
    }

    struct bits bits = packet.bits;
    uint64_t time = packet.time, magnitudes = 0;
    uint32_t count = 0, prediction = packet.prediction, word;
    const unsigned order = packet.head.order;
    for (; record < end && (word = TW__LOAD(&record->word)) != 0; record++, count++) {
        __builtin_prefetch((const uint8_t *)record + 512); /* it is in the writer's cache */
        uint64_t delta = record->time - time;
        delta = (int64_t)delta < 0 ? 0 : delta; /* the CPU may read its counter a little out of turn */
        time += delta;

        uint64_t code = 1;
        unsigned length = 1;
        if (word != TW_LX_PLAIN_END) {
            code = length = 2;
            if (packet.predictions[prediction] != word) {
                packet.predictions[prediction] = word;
                put(&bits, 0, 2);
                bits = put_long(bits, word, TW_LX_WORD_ORDER);
                code = length = 0;
            }
            prediction = tw_lx_prediction(word);
            if ((word & TW_LX_HAS_ARGS) != 0) {
                put(&bits, code, length);
                bits = put_long(bits, record->size, TW_LX_SIZE_ORDER);
                code = length = 0;
                memcpy(arg_bytes + packet.args_size, record + 1, record->size);
                packet.args_size += record->size;
                record += (record->size + sizeof *record - 1) / sizeof *record;
            }
        }

        uint64_t value = delta + (UINT64_C(1) << order);
        unsigned top = top_bit(value);
        magnitudes += top;
        if (top < 27) {
            length += top - order;
            put(&bits, code | ((value ^ UINT64_C(1) << top) * 2 + 1) << length, length + 1 + top);
        } else {
            put(&bits, code, length);
            bits = put_long(bits, delta, order);
        }
    }
    packet.bits = bits;
    packet.time = time;
    packet.prediction = prediction;
    packet.magnitudes += magnitudes;
    packet.head.count += count;
    slot->read = (uint32_t)((const uint8_t *)record - start);
}

#ifdef __x86_64__
/* Without them, finding the top bit alone is a third of the time on some CPUs. */
static __attribute__((target("bmi2,lzcnt"))) void take_with_bmi2(struct tw__slot *slot)
{
    take(slot);
}
#endif

void tw__packer_take(struct tw__slot *slot)
{
#ifdef __x86_64__
    if (has_bmi2) {
        take_with_bmi2(slot);
        return;
    }
#endif
    take(slot);
}
