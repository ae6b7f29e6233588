#include "../include/tracewire/config.h"

#if TW_ENABLED
#include "reader.h"

/* Two heartbeats are at least one whole period apart. */
#define PATIENCE 2

struct tw__reader tw__reader;

static volatile uint32_t tw__buffer[TW_BUFFER_SIZE / 4] __attribute__((aligned(TW_BLOCK_SIZE)));

/* Append an all-zero block to the chain. A link holds the address of the next block's link. */
static void release(volatile uint32_t *link)
{
    *link = 0;
    tw__lane.released++;
    *tw__reader.last_link = (uint32_t)link;
    tw__reader.last_link = link;
}

void tw__reader_start(void)
{
    tw__reader.at = tw__buffer;
    tw__reader.last_link = tw__link_of(tw__buffer);
    for (uint32_t i = TW__BLOCK_WORDS; i < TW_BUFFER_SIZE / 4; i += TW__BLOCK_WORDS) {
        release(tw__link_of(tw__buffer + i));
    }
    tw__lane.head = tw__address_head((uint32_t)tw__buffer | TW__CLOSED);
}

volatile uint32_t *tw__reader_erase(volatile uint32_t *end)
{
    if (end[-1] == TW__PADDING_HEADER) {
        end[-1] = 0;
        return tw__block_of((uint32_t)end);
    }
    for (uint32_t count = tw__words_of(end[-1]) + 2; count > 0; count--) {
        *--end = 0;
    }
    return end;
}

/* Where the unfinished stretch below `end` stops; `end` itself if a finished record or padding is there. */
static volatile uint32_t *past_hole(volatile uint32_t *end, volatile uint32_t *limit)
{
    volatile uint32_t *at = end;
    while (at > limit && at[-1] == 0) {
        at--;
    }
    /* A writer may have woken during that walk, so that what ended it is an argument. A header is stored
     * before the words below it, so reading the zeros again, upwards, finds it. */
    for (volatile uint32_t *again = at; again < end; again++) {
        if (*again != 0) {
            at = again + 1;
        }
    }
    if (at != end) {
        return at;
    }

    uint32_t header = end[-1];
    bool finished = header == TW__PADDING_HEADER || end[-2] >= TW__COMMITTED;
    return finished ? end : end - 2 - tw__words_of(header);
}

/* Free a block that has been read, or pin it if `missing` of its bytes are still to be written. A pinned
 * block's link holds the next pinned block, plus that number. */
static void retire(volatile uint32_t *block, uint32_t missing)
{
    if (missing == 0) {
        release(tw__link_of(block));
    } else {
        *tw__link_of(block) = tw__reader.pinned | missing;
        tw__reader.pinned = (uint32_t)block;
    }
}

void tw__reader_reclaim(void)
{
    uint32_t pinned = tw__reader.pinned;
    tw__reader.pinned = 0;
    while (pinned != 0) {
        volatile uint32_t *block = tw__block_of(pinned);
        volatile uint32_t *link = tw__link_of(block);
        uint32_t missing = *link & TW__OFFSET_MASK;
        pinned = *link - missing;

        for (volatile uint32_t *end = link, *below; end > block; end = below) {
            below = past_hole(end, block);
            if (below == end) {
                uint32_t header = end[-1];
                bool counted = header != TW__PADDING_HEADER && tw__tag_of(header) < TW_TAG_FIRST_UNCOUNTED;
                while (counted) {
                    uint32_t lost = tw__lane.lost;
                    counted = !tw__arch_swap(&tw__lane.lost, lost, lost + 1, &tw__lane.lost, lost);
                }
                below = tw__reader_erase(end);
                missing -= (uint32_t)end - (uint32_t)below;
            }
        }
        retire(block, missing);
    }
}

enum tw__reading tw__reader_next(void)
{
    struct tw__reader *reader = &tw__reader;
    for (;;) {
        volatile uint32_t *at = reader->at;
        volatile uint32_t *block = tw__block_of((uint32_t)at);
        uint32_t head = tw__head_address(tw__lane.head) & ~TW__CLOSED;
        bool current = tw__block_of(head) == block;
        reader->limit = current ? (volatile uint32_t *)head : block;

        if (at == reader->limit) {
            if (current) {
                return TW__EMPTY;
            }
            reader->at = (volatile uint32_t *)*tw__link_of(block);
            retire(block, reader->skipped);
            reader->skipped = 0;
            reader->hole = NULL;
            continue;
        }

        if (past_hole(at, reader->limit) == at) {
            if (at[-1] != TW__PADDING_HEADER) {
                return TW__RECORD;
            }
            reader->at = tw__reader_erase(at);
            continue;
        }

        /* Waiting costs nothing until the writers reach the last free block. */
        if (reader->hole != at) {
            reader->hole = at;
            reader->patience = PATIENCE;
        }
        if (reader->patience > 0 && tw__link_of(tw__block_of(head)) != reader->last_link) {
            return TW__WAITING;
        }

        /* The record may be a thread switch or an interrupt's entry. If it is still unfinished after this
         * sync, all that its writer records next comes after the sync, which restates the context. */
        tw__lane_sync();
        reader->at = past_hole(at, reader->limit);
        if (reader->at != at) {
            reader->skipped = (uint16_t)(reader->skipped + (uint32_t)at - (uint32_t)reader->at);
            return TW__SKIPPED;
        }
    }
}

#endif
