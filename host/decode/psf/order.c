#include "decode/psf/order.h"

/* A silent core is not waited for beyond this. */
#define MAX_HELD 16384

/* False if there is none, or a core that has none may yet send an earlier one. */
static bool release_first(struct tw_psf_order *order, bool is_all)
{
    GQueue *first = NULL;
    for (GQueue *queue = order->cores; queue < order->cores + order->header->core_count; queue++) {
        const struct tw_psf_event *head = g_queue_peek_head(queue);
        if (head == NULL && !is_all) {
            return false;
        }
        const struct tw_psf_event *best = first != NULL ? g_queue_peek_head(first) : NULL;
        if (head != NULL && (best == NULL || head->time < best->time ||
                             (head->time == best->time && head->offset < best->offset))) {
            first = queue;
        }
    }
    if (first == NULL) {
        return false;
    }
    g_autofree struct tw_psf_event *event = g_queue_pop_head(first);
    order->count--;
    tw_psf_run_event(order->run, event);
    return true;
}

void tw_psf_order_add(struct tw_psf_order *order, const struct tw_psf_event *event)
{
    size_t size = (size_t)event->word_count * order->header->word_size;
    struct tw_psf_event *copy = g_malloc(sizeof *copy + size);
    *copy = *event;
    copy->words = memcpy(copy + 1, event->words, size);
    g_queue_push_tail(&order->cores[event->core], copy);
    order->count++;
    while (!order->holds_all && release_first(order, order->count > MAX_HELD)) {
    }
}

void tw_psf_order_shift(struct tw_psf_order *order, unsigned core, uint64_t ticks)
{
    for (GList *link = order->cores[core].head; link != NULL; link = link->next) {
        ((struct tw_psf_event *)link->data)->time += ticks;
    }
}

void tw_psf_order_drain(struct tw_psf_order *order)
{
    while (order->count > 0 && release_first(order, true)) {
    }
}

void tw_psf_order_clear(struct tw_psf_order *order)
{
    for (size_t i = 0; i < TW_PSF_MAX_CORES; i++) {
        g_queue_clear_full(&order->cores[i], g_free);
    }
    order->count = 0;
}
