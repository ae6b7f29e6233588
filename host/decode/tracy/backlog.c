/* Items are shown only when their names are known, so that one text is one site, plot or pool, whatever its
 * addresses, and a message is whole when it is printed. Those after an item that waits are read twice: at
 * once for their questions and answers, and again to be shown. */
#include "decode/tracy/state.h"

#define MAX_BACKLOG (64u << 20)

struct piece {
    const uint8_t *at, *end;
    uint8_t bytes[];
};

static void hear(struct tw_tracy_run *run, const struct tw_tracy_item *item)
{
    run->is_terminated |= item->layout->op == TW_TRACY_TERMINATE;
    tw_tracy_names_hear(&run->names, item);
}

static bool hold(struct tw_tracy_run *run, const uint8_t *start, const uint8_t *end)
{
    const uint8_t *at = start;
    uint64_t asked[1 << 6] = {0};
    struct tw_tracy_item item;
    for (const uint8_t *next; at < end && (next = tw_tracy_item_parse(&run->dialect, at, end, &item)) != NULL;
         at = next) {
        if (item.layout->op == TW_TRACY_BEGIN) {
            uint64_t location = tw_tracy_last_u64(&item);
            uint64_t *slot = &asked[tw_tracy_site_slot(location) % G_N_ELEMENTS(asked)];
            if (*slot != location) {
                *slot = location;
                tw_tracy_names_want(&run->names, &item);
            }
        } else if (item.layout->op != TW_TRACY_END) {
            hear(run, &item);
            tw_tracy_names_want(&run->names, &item);
        }
    }

    size_t size = (size_t)(at - start);
    struct piece *piece = g_malloc(sizeof *piece + size + TW_TRACY_PADDING);
    *piece = (struct piece){piece->bytes, piece->bytes + size};
    memcpy(piece->bytes, start, size + TW_TRACY_PADDING);
    g_queue_push_tail(&run->backlog, piece);
    run->backlog_size += size;
    return at == end;
}

void tw_tracy_backlog_drain(struct tw_tracy_run *run, size_t limit)
{
    for (struct piece *piece; (piece = g_queue_peek_head(&run->backlog)) != NULL;) {
        while ((piece->at = tw_tracy_zones_hurry(run, piece->at, piece->end)) < piece->end) {
            struct tw_tracy_item item;
            const uint8_t *next = tw_tracy_item_parse(&run->dialect, piece->at, piece->end, &item);
            if (next == NULL || (!tw_tracy_names_want(&run->names, &item) && run->backlog_size <= limit)) {
                return;
            }
            tw_tracy_show(run, &item);
            piece->at = next;
            run->ticks_stalled = 0;
        }
        run->backlog_size -= (size_t)(piece->end - piece->bytes);
        g_free(g_queue_pop_head(&run->backlog));
    }
}

bool tw_tracy_backlog_take(struct tw_tracy_run *run, const uint8_t *at, const uint8_t *end)
{
    while (g_queue_is_empty(&run->backlog) && (at = tw_tracy_zones_hurry(run, at, end)) < end) {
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
    bool is_sound = at == end || hold(run, at, end);
    tw_tracy_backlog_drain(run, MAX_BACKLOG);
    return is_sound;
}
