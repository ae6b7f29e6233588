/* Passes over the open blocks, and puts their records, the drops between them, new definitions and a mark
 * in the outbox. A pass stops where the outbox is full, and goes on from there. */
#include "internal.h"

struct losses {
    uint64_t told, told_until;
    uint64_t seen, seen_since; /* at the start of the pass */
};

static struct {
    uint32_t blocks; /* those that are open or unread, oldest first, as a list */
    uint32_t *link;  /* to the next that the pass reads */
    uint32_t lane, lane_count;
    size_t definitions_sent;
    struct tw_lx_moment moment;
    bool is_last;
    uint64_t filter;            /* as the last mark gave it */
    uint64_t events_at_mark[2]; /* at the last one, and the one before */
} drain;

static struct losses losses[TW_LX_MAX_LANES];

static void add_opened_blocks(void)
{
    uint32_t *link = &drain.blocks;
    while (TW__LOAD(link) != 0) {
        link = &tw__pool_slot(TW__LOAD(link))->next;
    }
    TW__STORE(link, tw__pool_opened());
    drain.link = &drain.blocks;
}

/* A block that was closed before it was read has nothing more to come. */
static void step(struct tw__slot *slot, bool was_held)
{
    if (was_held) {
        drain.link = &slot->next;
    } else {
        TW__STORE(drain.link, TW__LOAD(&slot->next));
        tw__pool_give_back(slot);
    }
}

void tw__drain_forget(void)
{
    memset(&drain, 0, sizeof drain);
}

void tw__drain_reset(void)
{
    tw__lanes_reap();
    add_opened_blocks();
    while (TW__LOAD(drain.link) != 0) {
        struct tw__slot *slot = tw__pool_slot(TW__LOAD(drain.link));
        bool is_held = TW__LOAD(&slot->is_held) != 0;
        while (slot->read < TW_LX_BLOCK_SIZE) {
            const struct tw_lx_record *record = (const void *)((const uint8_t *)slot->block + slot->read);
            if (TW__LOAD(&record->word) == 0) {
                break;
            }
            slot->read += (sizeof *record * 2 - 1 + record->size) & ~(sizeof *record - 1);
        }
        step(slot, is_held);
    }
    memset(losses, 0, sizeof losses);
    for (uint32_t i = 0; i < tw__lane_count(); i++) {
        losses[i].told = TW__LOAD(&tw__lanes[i].dropped);
    }
    drain.definitions_sent = drain.events_at_mark[0] = drain.events_at_mark[1] = 0;
    tw__packer_reset();
}

/* Drops are noted before the blocks are taken, so every block from before them is in this pass. */
void tw__drain_begin(struct tw_lx_moment moment, bool is_last)
{
    drain.moment = moment;
    drain.is_last = is_last;
    drain.lane = 0;
    drain.lane_count = tw__lane_count();
    for (uint32_t i = 0; i < drain.lane_count; i++) {
        losses[i].seen = TW__LOAD(&tw__lanes[i].dropped);
        losses[i].seen_since = TW__LOAD(&tw__lanes[i].dropped_since);
    }
    add_opened_blocks();
}

static void tell_of_drops(uint32_t lane, uint64_t total, uint64_t since, uint64_t until)
{
    struct losses *loss = &losses[lane];
    if (total > loss->told) {
        since = since > loss->told_until ? since : loss->told_until;
        const struct tw_lx_dropped dropped = {since < until ? since : until, until, total - loss->told, lane};
        tw__packer_flush();
        tw__outbox_put(TW_LX_DROPPED, &dropped, sizeof dropped);
        loss->told = total;
        loss->told_until = until;
    }
}

static bool send_definitions(void)
{
    size_t size;
    const uint8_t *entries = tw__definitions(&size);
    while (drain.definitions_sent < size) {
        if (tw__outbox_room() == NULL) {
            return false;
        }
        size_t end = drain.definitions_sent;
        while (end < size && end - drain.definitions_sent < TW_LX_MAX_PAYLOAD / 2) {
            end += ((const struct tw_lx_definition *)(const void *)(entries + end))->size;
        }
        tw__outbox_put(TW_LX_DEFINITIONS, entries + drain.definitions_sent, end - drain.definitions_sent);
        drain.definitions_sent = end;
    }
    return true;
}

static bool send_blocks(void)
{
    while (TW__LOAD(drain.link) != 0) {
        if (tw__outbox_room() == NULL) {
            return false;
        }
        struct tw__slot *slot = tw__pool_slot(TW__LOAD(drain.link));
        const struct tw_lx_block *block = slot->block;
        bool is_held = TW__LOAD(&slot->is_held) != 0;
        tell_of_drops(block->thread.lane, block->dropped, block->dropped_since, block->opened);
        tw__packer_take(slot);
        step(slot, is_held);
    }
    for (; drain.lane < drain.lane_count; drain.lane++) {
        if (tw__outbox_room() == NULL) {
            return false;
        }
        const struct losses *loss = &losses[drain.lane];
        tell_of_drops(drain.lane, loss->seen, loss->seen_since, drain.moment.clock.tick);
    }
    return true;
}

/* An event may be later than the mark of its own pass, and then waits on the host for one more. */
void tw__drain_mark(enum tw_lx_type type, struct tw_lx_moment moment)
{
    const struct tw_lx_mark mark = {moment, tw__packer_events(),
                                    TW__LOAD(&tw__rejected) & ~TW__NOT_RECORDING};
    if (type != TW_LX_MARK || mark.events != drain.events_at_mark[1] || mark.filter != drain.filter) {
        tw__outbox_put(type, &mark, sizeof mark);
    }
    drain.events_at_mark[1] = drain.events_at_mark[0];
    drain.events_at_mark[0] = mark.events;
    drain.filter = mark.filter;
}

bool tw__drain_go_on(void)
{
    if (!send_definitions() || !send_blocks()) {
        return false;
    }
    tw__frames_define();
    if (!send_definitions() || tw__outbox_room() == NULL) {
        return false;
    }
    tw__packer_flush();
    tw__drain_mark(drain.is_last ? TW_LX_END : TW_LX_MARK, drain.moment);
    return true;
}
