#include "decode/service/box.h"

#include <inttypes.h>

#include "decode/kernel/kernel.h"
#include "decode/service/discovery.h"

#define FIRST_BLOCK (TW_LX_BOX_HEAD_SIZE + TW_LX_DEFINITIONS_SIZE)
#define LATEST_TICK (UINT64_MAX / 2)
#define MAX_RECORDS (TW_LX_BLOCK_SIZE / sizeof(struct tw_lx_record))

struct block {
    struct tw_lx_block head;
    size_t offset;
};

struct lane {
    bool is_known;
    uint32_t serial, sequence;
    uint64_t dropped, time;
};

struct box {
    struct tw_service_run *run;
    const uint8_t *bytes;
    uint64_t slack; /* ticks by which a CPU may read its counter out of turn */
    struct lane lanes[TW_LX_MAX_LANES];
};

size_t tw_service_box_size(const char *source, const uint8_t *bytes, struct tw_error *err)
{
    struct tw_lx_box head;
    memcpy(&head, bytes, sizeof head);
    if (head.version > TW_LX_VERSION) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "%s: a black box of version %u, but this build reads up to %u; update the host tools",
                       source, head.version, TW_LX_VERSION);
    }
    if (head.block_count > TW_LX_MAX_BLOCKS || head.start.ticks_per_second == 0) {
        return tw_fail(err, TW_ERR_CORRUPT,
                       "%s: the head of this black box is damaged, or was never finished", source);
    }
    return FIRST_BLOCK + (size_t)head.block_count * TW_LX_BLOCK_SIZE;
}

static int compare_blocks(const void *first, const void *second)
{
    uint64_t a = ((const struct block *)first)->head.order, b = ((const struct block *)second)->head.order;
    return (a > b) - (a < b);
}

static void add_damage(struct box *box, uint16_t lane, uint64_t end, size_t offset)
{
    uint64_t start = box->lanes[lane].time;
    tw_service_run_gap(box->run, lane,
                       (struct tw_gap){.cause = TW_GAP_LINK, .start = start, .end = end, .offset = offset});
}

/* What lies between the lane's last block and this one. */
static void follow(struct box *box, const struct block *block)
{
    const struct tw_lx_block *head = &block->head;
    struct lane *lane = &box->lanes[head->thread.lane];
    if (lane->is_known && lane->serial == head->thread.serial && head->sequence != lane->sequence + 1) {
        add_damage(box, head->thread.lane, head->opened, block->offset);
    }
    if (head->dropped > lane->dropped) {
        tw_service_run_gap(box->run, head->thread.lane,
                           (struct tw_gap){.cause = TW_GAP_DROPPED,
                                           .start = MIN(head->dropped_since, head->opened),
                                           .end = head->opened,
                                           .lost = head->dropped - lane->dropped,
                                           .offset = block->offset});
    }
    *lane = (struct lane){true, head->thread.serial, head->sequence, head->dropped, head->opened};
}

/* A box has no checksums, as a thread may be killed between any two stores. A block that cannot be right is
 * left out whole. */
static bool read_records(struct box *box, const struct block *block)
{
    struct tw_lx_thread identity = block->head.thread;
    g_autofree char *name = g_strndup(block->head.name, sizeof block->head.name);
    struct tw_service_thread *thread = tw_service_thread(box->run, identity, name, block->head.opened);
    struct tw_service_record *records = tw_service_queue_room(&box->run->lanes[identity.lane], MAX_RECORDS);
    const uint8_t *bytes = box->bytes + block->offset;
    uint8_t args[TW_LX_BLOCK_SIZE];
    size_t count = 0, args_size = 0;
    uint64_t time = block->head.opened;

    for (size_t at = sizeof block->head; at < TW_LX_BLOCK_SIZE;) {
        struct tw_lx_record record;
        memcpy(&record, bytes + at, sizeof record);
        at += sizeof record;
        if (record.word == 0) {
            break;
        }
        if (record.size > TW_LX_BLOCK_SIZE - at || record.word >> TW_LX_SITE_SHIFT > TW_LX_MAX_ID ||
            (record.size > 0) != (record.word & TW_LX_HAS_ARGS) || record.time > LATEST_TICK ||
            record.time + box->slack < time) {
            return false;
        }
        time = MAX(time, record.time);
        records[count++] = (struct tw_service_record){time, thread, record.word, record.size};
        memcpy(args + args_size, bytes + at, record.size);
        args_size += record.size;
        at += (record.size + sizeof record - 1) & ~(sizeof record - 1);
    }
    if (!tw_service_run_add(box->run, identity.lane, count, args, args_size)) {
        return false;
    }
    box->lanes[identity.lane].time = time;
    return true;
}

static GArray *find_blocks(const struct box *box, size_t size, uint64_t start, size_t *bad_count)
{
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
    for (struct block block = {.offset = FIRST_BLOCK}; block.offset + TW_LX_BLOCK_SIZE <= size;
         block.offset += TW_LX_BLOCK_SIZE) {
        memcpy(&block.head, box->bytes + block.offset, sizeof block.head);
        if (block.head.order == 0) {
            continue;
        }
        if (block.head.thread.lane < TW_LX_MAX_LANES && block.head.opened + box->slack >= start &&
            block.head.opened <= LATEST_TICK) {
            g_array_append_val(blocks, block);
        } else {
            ++*bad_count;
        }
    }
    g_array_sort(blocks, compare_blocks);
    return blocks;
}

static void tell(const struct box *box, enum tw_level level, const char *text)
{
    struct tw_sink *sink = box->run->setup->sink;
    sink->notice(sink, &(struct tw_notice){box->run->batch.run, level, 0, text});
}

bool tw_service_box_read(const struct tw_decoder_setup *setup, const struct tw_service_elf *elf,
                         const uint8_t *bytes, size_t size, struct tw_error *err)
{
    size_t whole = size >= sizeof(struct tw_lx_box) ? tw_service_box_size(setup->source, bytes, err) : 0;
    if (whole == 0 || size < FIRST_BLOCK + TW_LX_BLOCK_SIZE) {
        return tw_fail(err, TW_ERR_CORRUPT, "%s: this black box is cut short at %zu bytes, before its events",
                       setup->source, size);
    }
    struct tw_lx_box head;
    memcpy(&head, bytes, sizeof head);
    tw_service_terminate_texts(&head.hello);
    struct box *box = g_new0(struct box, 1);
    struct tw_service_run *run = box->run = tw_service_run_new(setup, elf, &head.hello);
    run->whole_from = head.overwritten_until;
    box->bytes = bytes;
    box->slack = head.start.ticks_per_second / 1000;

    size_t bad_count = !tw_service_define(run->catalog, bytes + TW_LX_BOX_HEAD_SIZE,
                                          MIN(head.definitions_size, TW_LX_DEFINITIONS_SIZE));
    g_autoptr(GArray) blocks = find_blocks(box, MIN(size, whole), head.start.clock.tick, &bad_count);
    if (head.overwritten_until != 0 && blocks->len > 0) {
        uint64_t oldest = g_array_index(blocks, struct block, 0).head.opened;
        tw_service_run_gap(run, 0,
                           (struct tw_gap){.cause = TW_GAP_JOINED,
                                           .start = MIN(oldest, head.overwritten_until),
                                           .end = head.overwritten_until});
    }
    for (guint i = 0; i < blocks->len; i++) {
        const struct block *block = &g_array_index(blocks, struct block, i);
        follow(box, block);
        if (!read_records(box, block)) {
            add_damage(box, block->head.thread.lane, block->head.opened, block->offset);
            bad_count++;
        }
    }

    tw_service_run_begin(run, &head.start, run->merge.queues->len > 0 ? UINT64_MAX : head.start.clock.tick,
                         INT64_MIN);
    run->tally.bytes = size;
    tw_service_run_release(run, UINT64_MAX);
    tw_kernel_break(run->kernel);

    if (size < whole || bad_count > 0) {
        g_autofree char *text =
            g_strdup_printf("this black box lacks %zu bytes and has %zu damaged parts, so events are missing",
                            whole - MIN(size, whole), bad_count);
        tell(box, TW_LEVEL_WARN, text);
    }
    if (head.has_ended == 0) {
        tell(box, TW_LEVEL_WARN, "the process did not stop recording: it crashed, was killed, or still runs");
    }
    tw_service_run_free(run);
    g_free(box);
    return true;
}
