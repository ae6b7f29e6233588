#include "decode/service/unpack.h"

#define SURE_BITS 56 /* that one look gives */
#define MAX_ORDER 32

/* Past its end it reads zeros, and `at` goes on counting. */
struct bits {
    const uint8_t *bytes;
    size_t size;
    size_t at;
};

static inline uint64_t look(const struct bits *in)
{
    uint64_t word = 0;
    size_t byte = in->at / 8;
    if (G_LIKELY(byte + sizeof word <= in->size)) {
        memcpy(&word, in->bytes + byte, sizeof word);
    } else if (byte < in->size) {
        memcpy(&word, in->bytes + byte, in->size - byte);
    }
    return word >> in->at % 8;
}

static inline uint64_t take(struct bits *in, unsigned count)
{
    uint64_t value = look(in) & ((UINT64_C(1) << count) - 1);
    in->at += count;
    return value;
}

static uint64_t take_long_number(struct bits *in, unsigned order)
{
    unsigned top = order;
    while (top < 64 && take(in, 1) == 0) {
        top++;
    }
    if (top == 64) {
        in->at = SIZE_MAX / 2;
        return 0;
    }
    uint64_t low = take(in, top / 2);
    return (low | take(in, top - top / 2) << top / 2 | UINT64_C(1) << top) - (UINT64_C(1) << order);
}

static inline uint64_t take_number(struct bits *in, unsigned order)
{
    uint64_t word = look(in);
    unsigned zeros = (unsigned)__builtin_ctzll(word | UINT64_C(1) << SURE_BITS);
    unsigned top = zeros + order;
    if (G_UNLIKELY(zeros + 1 + top > SURE_BITS)) {
        return take_long_number(in, order);
    }
    in->at += zeros + 1 + top;
    return ((word >> (zeros + 1) & ((UINT64_C(1) << top) - 1)) | UINT64_C(1) << top) - (UINT64_C(1) << order);
}

bool tw_service_unpack(struct tw_service_run *run, const struct tw_lx_events *head, const uint8_t *rest,
                       size_t size)
{
    size_t name_size = strnlen((const char *)rest, size) + 1;
    if (name_size + head->bits_size > size || head->count > (uint64_t)head->bits_size * 4 ||
        head->thread.lane >= TW_LX_MAX_LANES || head->order > MAX_ORDER) {
        return false;
    }
    struct bits in = {rest + name_size, head->bits_size, 0};
    struct tw_service_thread *thread = tw_service_thread(run, head->thread, (const char *)rest, head->time);
    struct tw_service_record *records = tw_service_queue_room(&run->lanes[head->thread.lane], head->count);
    uint32_t predictions[TW_LX_PREDICTIONS] = {0}, prediction = 0;
    uint64_t time = head->time, all_args_size = 0;

    for (uint32_t i = 0; i < head->count; i++) {
        uint64_t word = TW_LX_PLAIN_END, args_size = 0;
        if (take(&in, 1) == 0) {
            word = take(&in, 1) == 1 ? predictions[prediction] : take_number(&in, TW_LX_WORD_ORDER);
            args_size = (word & TW_LX_HAS_ARGS) != 0 ? take_number(&in, TW_LX_SIZE_ORDER) : 0;
            if (word == 0 || word >> TW_LX_SITE_SHIFT > TW_LX_MAX_ID || args_size > TW_LX_BLOCK_SIZE) {
                return false;
            }
            predictions[prediction] = (uint32_t)word;
            prediction = tw_lx_prediction((uint32_t)word);
            all_args_size += args_size;
        }
        if (__builtin_add_overflow(time, take_number(&in, head->order), &time) || time == UINT64_MAX) {
            return false;
        }
        records[i] = (struct tw_service_record){time, thread, (uint32_t)word, (uint32_t)args_size};
    }
    return in.at <= in.size * 8 && all_args_size == size - name_size - in.size &&
           tw_service_run_add(run, head->thread.lane, head->count, in.bytes + in.size, all_args_size);
}
