/* Heaps: their use, and the blocks that were allocated in the range and not freed in it. */
#include <inttypes.h>

#include "analysis/kernel/sheet.h"

#define MAX_LISTED 1000 /* blocks and stacks of each heap */
#define MAX_SIZE (UINT64_C(1) << 40)

struct block {
    uint64_t address;
    int64_t size, time_ns;
    tw_id caller;
    uint32_t stack; /* its place in `stacks`, from 1; 0 if it has none */
};

struct heap {
    struct tw_sheet *sheet;
    tw_id track;
    uint64_t allocations, frees, failures, allocated;
    GHashTable *live;
    GHashTable *stack_numbers;
    GPtrArray *stacks; /* GBytes, each with an array of sites as an event has it */
    int64_t last_gap_ns, last_allocation_ns;
};

static uint32_t number_stack(struct heap *heap, struct tw_value_reader in)
{
    if (in.at == in.end) {
        return 0;
    }
    g_autoptr(GBytes) stack = g_bytes_new(in.at, (size_t)(in.end - in.at));
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(heap->stack_numbers, stack));
    if (number == 0) {
        g_ptr_array_add(heap->stacks, g_bytes_ref(stack));
        number = heap->stacks->len;
        g_hash_table_insert(heap->stack_numbers, stack, GUINT_TO_POINTER(number));
    }
    return number;
}

static bool take_block(void *context, const struct tw_event_item *item)
{
    struct heap *heap = context;
    uint32_t code = tw_sheet_code(heap->sheet, item->event.site);
    struct tw_value args[TW_BLOCK_ARG_STACK];
    struct tw_value_reader stack = tw_event_args(&item->event, args, G_N_ELEMENTS(args));
    struct block block = {
        .address = args[TW_BLOCK_ARG_ADDRESS].u,
        .size = (int64_t)MIN(args[TW_BLOCK_ARG_SIZE].u, MAX_SIZE),
        .time_ns = item->time_ns,
        .caller = tw_sheet_track(heap->sheet, args[TW_BLOCK_ARG_CALLER].u),
    };
    if (code == TW_KERNEL_CODE(HEAP, ALLOCATE, DONE)) {
        block.stack = number_stack(heap, stack);
        g_hash_table_add(heap->live, g_memdup2(&block, sizeof block));
        heap->allocations++;
        heap->last_allocation_ns = block.size > 0 ? block.time_ns : heap->last_allocation_ns;
        heap->allocated += (uint64_t)block.size;
    } else if (code == TW_KERNEL_CODE(HEAP, FREE, DONE)) {
        g_hash_table_remove(heap->live, &block);
        heap->frees++;
    }
    heap->failures += code == TW_KERNEL_CODE(HEAP, ALLOCATE, FAILED);
    return true;
}

static void note_gap(void *context, const struct tw_gap_item *gap)
{
    struct heap *heap = context;
    if (gap->start_ns < tw_sheet_period(heap->sheet, heap->sheet->tracks[heap->track].run).end_ns) {
        heap->last_gap_ns = MAX(heap->last_gap_ns, MAX(gap->start_ns, gap->end_ns - 1));
    }
}

static int largest_first(const void *first, const void *second)
{
    const struct block *a = *(const struct block *const *)first;
    const struct block *b = *(const struct block *const *)second;
    if (a->size != b->size) {
        return a->size < b->size ? 1 : -1;
    }
    return a->time_ns != b->time_ns ? (a->time_ns > b->time_ns ? 1 : -1)
                                    : (a->address > b->address) - (a->address < b->address);
}

static int most_bytes_first(const void *first, const void *second)
{
    int64_t a = (*(const struct tw_group *const *)first)->spread.total;
    int64_t b = (*(const struct tw_group *const *)second)->spread.total;
    return (a < b) - (a > b);
}

static json_t *frames_of(const struct heap *heap, uint32_t number)
{
    size_t size = 0;
    const uint8_t *bytes = number != 0 ? g_bytes_get_data(heap->stacks->pdata[number - 1], &size) : NULL;
    struct tw_value_reader in = tw_values(bytes, size);
    json_t *frames = json_array();
    for (struct tw_value value; tw_value_next(&in, &value);) {
        const struct tw_site *site = value.type == TW_VALUE_UINT && value.u <= UINT32_MAX
                                         ? tw_query_site(heap->sheet->query.snapshot, (tw_id)value.u)
                                         : NULL;
        if (site != NULL) {
            json_t *frame = tw_sheet_row(heap->sheet, frames, 0);
            tw_row_text(frame, "name", site->name);
            tw_row_text(frame, "file", site->file);
            tw_row_int(frame, "line", site->line);
        }
    }
    return frames;
}

static void list_groups(const struct heap *heap, struct tw_groups *groups, bool are_stacks)
{
    json_t *list = json_object_get(heap->sheet->result, are_stacks ? "by_stack" : "by_thread");
    g_ptr_array_sort(groups->all, most_bytes_first);
    for (guint i = 0; i < MIN(groups->all->len, MAX_LISTED); i++) {
        const struct tw_group *group = groups->all->pdata[i];
        json_t *row = tw_sheet_row(heap->sheet, list, heap->track);
        if (are_stacks) {
            json_object_set_new(row, "stack", frames_of(heap, group->key[0]));
        } else {
            tw_row_track(heap->sheet, row, "thread", group->key[0]);
        }
        tw_row_count(row, "blocks", group->spread.count);
        tw_row_int(row, "bytes", group->spread.total);
    }
    tw_groups_free(groups);
}

/* A block that was allocated before a gap may have been freed in it. */
static void list_live(const struct heap *heap, json_t *summary)
{
    struct tw_sheet *sheet = heap->sheet;
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    struct tw_spread live = {0}, unsure = {0};
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, heap->live);
    for (struct block *block = NULL; g_hash_table_iter_next(&iter, (void **)&block, NULL);) {
        bool is_sure = block->time_ns > heap->last_gap_ns;
        tw_spread_add(is_sure ? &live : &unsure, block->size, block->time_ns);
        if (is_sure) {
            g_ptr_array_add(blocks, block);
        }
    }
    g_ptr_array_sort(blocks, largest_first);

    struct tw_groups threads = tw_groups_new(), stacks = tw_groups_new();
    for (guint i = 0; i < blocks->len; i++) {
        const struct block *block = blocks->pdata[i];
        tw_spread_add(tw_groups_at(&threads, block->caller, 0, 0), block->size, 0);
        if (block->stack != 0) {
            tw_spread_add(tw_groups_at(&stacks, block->stack, 0, 0), block->size, 0);
        }
        if (i < MAX_LISTED) {
            g_autofree char *address = g_strdup_printf("0x%08" PRIx64, block->address);
            json_t *row = tw_sheet_row(sheet, json_object_get(sheet->result, "blocks"), heap->track);
            tw_row_text(row, "address", address);
            tw_row_int(row, "bytes", block->size);
            tw_row_int(row, "time_ns", block->time_ns);
            tw_row_track(sheet, row, "thread", block->caller);
        }
    }
    list_groups(heap, &threads, false);
    list_groups(heap, &stacks, true);
    tw_row_count(summary, "unfreed_blocks", live.count);
    tw_row_int(summary, "unfreed_bytes", live.total);
    tw_row_count(summary, "unsure_blocks", unsure.count);
    tw_row_int(summary, "unsure_bytes", unsure.total);
    sheet->left_out += unsure.count;
}

static void describe(struct heap *heap)
{
    struct tw_sheet *sheet = heap->sheet;
    tw_sheet_events(sheet, heap->track, TW_EVENT_INSTANT, take_block, heap);
    tw_sheet_gaps(sheet, sheet->tracks[heap->track].run, note_gap, heap);
    struct tw_readings use = tw_sheet_readings(sheet, tw_sheet_child(sheet, heap->track, TW_AS_HEAP_USE));
    struct tw_readings growth =
        tw_sheet_readings(sheet, tw_sheet_child(sheet, heap->track, TW_AS_HEAP_GROWTH));
    if (heap->allocations + heap->frees + heap->failures + use.count + growth.count == 0) {
        return;
    }

    /* A target may restate its use after a gap. A heap with too many blocks has no readings from then on. */
    bool is_current = use.count > 0 && use.last_ns > heap->last_gap_ns &&
                      use.last_ns >= heap->last_allocation_ns &&
                      (growth.count == 0 || use.last_ns > growth.last_ns);
    bool is_exact = is_current && growth.count == 0 && heap->last_gap_ns == INT64_MIN;
    const struct tw_readings *peak = use.count > 0 && use.max >= growth.max ? &use : &growth;
    json_t *row = tw_sheet_row(sheet, json_object_get(sheet->result, "heaps"), heap->track);
    tw_row_count(row, "allocations", heap->allocations);
    tw_row_count(row, "frees", heap->frees);
    tw_row_count(row, "failures", heap->failures);
    tw_row_count(row, "allocated_bytes", heap->allocated);
    tw_row_int_if(row, "size_bytes", use.limit != 0, (int64_t)MIN(use.limit, INT64_MAX));
    tw_row_int_if(row, "used_bytes", is_current, use.last);
    tw_row_int_if(row, "peak_bytes", peak->count > 0, peak->max);
    tw_row_int_if(row, "peak_at_ns", peak->count > 0, peak->max_ns);
    json_object_set_new(row, "peak_is_exact", json_boolean(is_exact));
    list_live(heap, row);
}

json_t *tw_report_heap(const struct tw_query *query, struct tw_error *err)
{
    struct tw_sheet sheet;
    tw_sheet_open(&sheet, query, err);
    tw_sheet_list(&sheet, "heaps");
    tw_sheet_list(&sheet, "by_thread");
    tw_sheet_list(&sheet, "by_stack");
    tw_sheet_list(&sheet, "blocks");
    for (tw_id id = 1; id <= sheet.track_count; id++) {
        if (sheet.tracks[id].role == TW_AS_HEAP) {
            g_autoptr(GHashTable) live = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
            g_autoptr(GHashTable) numbers = g_hash_table_new(g_bytes_hash, g_bytes_equal);
            g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
            describe(&(struct heap){&sheet, id, .live = live, .stack_numbers = numbers, .stacks = stacks,
                                    .last_gap_ns = INT64_MIN, .last_allocation_ns = INT64_MIN});
        }
    }
    return tw_sheet_close(&sheet);
}
