/* Items are shown only when their names are known, so that one text is one site, plot or pool, whatever its
 * addresses, and a message is whole when it is printed. Those after an item that waits are read twice: at
 * once for their questions and answers, and again to be shown. */
#include "decode/tracy/state.h"

#define MAX_BACKLOG (64u << 20)

struct piece {
    const uint8_t *at, *end;
    size_t size;
    void *memory;
};

static void hear(struct tw_tracy_run *run, const struct tw_tracy_item *item)
{
    run->is_terminated |= item->layout->op == TW_TRACY_TERMINATE;
    tw_tracy_names_hear(&run->names, item);
}

static bool hold(struct tw_tracy_run *run, const struct tw_tracy_block *block, const uint8_t *start)
{
    const uint8_t *at = start;
    while ((at = tw_tracy_skip_plain(run, at, block->end)) < block->end) {
        struct tw_tracy_item item;
        const uint8_t *next = tw_tracy_item_parse(&run->dialect, at, block->end, &item);
        if (next == NULL) {
            break;
        }
        hear(run, &item);
        tw_tracy_names_want(&run->names, &item);
        if (item.layout->op == TW_TRACY_BEGIN) {
            run->asked[tw_tracy_site_slot(tw_tracy_last_u64(&item))] = tw_tracy_last_u64(&item);
        }
        at = next;
    }

    struct piece *piece = g_new(struct piece, 1);
    *piece = (struct piece){start, at, (size_t)(block->end - block->items) + sizeof *piece,
                            g_rc_box_acquire(block->memory)};
    g_queue_push_tail(&run->backlog, piece);
    run->backlog_size += piece->size;
    return at == block->end;
}

void tw_tracy_backlog_drain(struct tw_tracy_run *run, size_t limit)
{
    for (struct piece *piece; (piece = g_queue_peek_head(&run->backlog)) != NULL;) {
        while ((piece->at = tw_tracy_show_plain(run, piece->at, piece->end)) < piece->end) {
            struct tw_tracy_item item;
            const uint8_t *next = tw_tracy_item_parse(&run->dialect, piece->at, piece->end, &item);
            if (next == NULL || (!tw_tracy_names_want(&run->names, &item) && run->backlog_size <= limit)) {
                return;
            }
            tw_tracy_show(run, &item);
            piece->at = next;
            run->ticks_stalled = 0;
        }
        run->backlog_size -= piece->size;
        g_rc_box_release(piece->memory);
        g_free(g_queue_pop_head(&run->backlog));
    }
}

bool tw_tracy_backlog_take(struct tw_tracy_run *run, const struct tw_tracy_block *block)
{
    const uint8_t *at = block->items;
    const uint8_t *end = block->end;
    while (g_queue_is_empty(&run->backlog) && (at = tw_tracy_show_plain(run, at, end)) < end) {
        struct tw_tracy_item item;
        const uint8_t *next = tw_tracy_item_parse(&run->dialect, at, end, &item);
        if (next == NULL) {
            return false;
        }
        if (!tw_tracy_names_want(&run->names, &item)) {
            break;
        }
        hear(run, &item);
        tw_tracy_show(run, &item);
        at = next;
    }
    bool is_sound = at == end || hold(run, block, at);
    tw_tracy_backlog_drain(run, MAX_BACKLOG);
    return is_sound;
}
