/* Heaps: their blocks, and the bytes in use. */
#include "decode/kernel/model.h"

/* Only a heap's use needs its blocks to be kept, and then only if a free does not give the size. */
#define MAX_BLOCKS (1u << 21)
#define MAX_SIZE (UINT64_C(1) << 40)

static void put_block(struct tw_kernel *kernel, const struct tw_object *heap, const struct tw_call *call,
                      const struct tw_kernel_block *block)
{
    uint32_t frame_count = MIN(block->frame_count, TW_KERNEL_MAX_FRAMES);
    tw_id site = tw__kernel_call_site(kernel, call);
    uint8_t *args = tw_batch_room(kernel->batch, (size_t)(TW_BLOCK_ARG_COUNT + frame_count) * TW_NUMBER_SIZE);
    uint8_t *at = args;
    if (block->caller != 0) {
        at = tw_put_number(at, TW_VALUE_UINT, block->caller);
    } else {
        *at++ = TW_VALUE_NULL;
    }
    at = tw_put_number(tw_put_number(at, TW_VALUE_POINTER, block->address), TW_VALUE_UINT, block->size);
    if (frame_count > 0) {
        at = tw_put_number(at, TW_VALUE_ARRAY, frame_count);
        for (uint32_t i = 0; i < frame_count; i++) {
            at = tw_put_number(at, TW_VALUE_UINT, block->frames[i]);
        }
    }
    tw_batch_add_written(kernel->batch,
                         (struct tw_event){call->time, args, 0, heap->track, site, TW_EVENT_INSTANT}, at);
}

static void show_use(struct tw_kernel *kernel, struct tw_object *heap)
{
    if (!heap->is_overrun) {
        tw__object_measure(kernel, heap, heap->has_level ? &heap->fill : &heap->growth, heap->level);
    }
}

/* Forget the block, and take its bytes off the level. False if it is not known. */
static bool drop_block(struct tw_object *heap, uint64_t address, uint64_t *size)
{
    void *kept = NULL;
    if (heap->blocks == NULL ||
        !g_hash_table_steal_extended(heap->blocks, GSIZE_TO_POINTER(address), NULL, &kept)) {
        return false;
    }
    *size = GPOINTER_TO_SIZE(kept);
    heap->level -= (int64_t)*size;
    return true;
}

static void keep_block(struct tw_kernel *kernel, struct tw_object *heap, uint64_t address, uint64_t size)
{
    uint64_t stale = 0;
    drop_block(heap, address, &stale);
    if (heap->blocks == NULL) {
        heap->blocks = g_hash_table_new(NULL, NULL);
    }
    g_hash_table_insert(heap->blocks, GSIZE_TO_POINTER(address), GSIZE_TO_POINTER(size));
    heap->level += (int64_t)size;
    if (g_hash_table_size(heap->blocks) > MAX_BLOCKS) {
        struct tw_sink *sink = kernel->batch->sink;
        g_autofree char *text = g_strdup_printf(
            "a heap has more than %u blocks at once; they are kept, but its use is not plotted from here",
            MAX_BLOCKS);
        sink->notice(sink, &(struct tw_notice){kernel->batch->run, TW_LEVEL_WARN, 0, text});
        g_clear_pointer(&heap->blocks, g_hash_table_unref);
        heap->is_overrun = true;
    }
}

static struct tw_call call_for(const struct tw_kernel_block *block, enum tw_kernel_operation operation)
{
    return (struct tw_call){
        .time = block->time,
        .class = TW_CLASS_HEAP,
        .operation = operation,
        .outcome = block->address != 0 ? TW_OUTCOME_DONE : TW_OUTCOME_FAILED,
        .handle = block->heap,
    };
}

void tw_kernel_allocate(struct tw_kernel *kernel, const struct tw_kernel_block *block)
{
    struct tw_call call = call_for(block, TW_CALL_ALLOCATE);
    struct tw_object *heap = tw__object_of(kernel, &call);
    put_block(kernel, heap, &call, block);
    if (block->address != 0 && !heap->is_overrun) {
        keep_block(kernel, heap, block->address, MIN(block->size, MAX_SIZE));
        show_use(kernel, heap);
    }
}

void tw_kernel_release(struct tw_kernel *kernel, const struct tw_kernel_block *given)
{
    if (given->address == 0) {
        return;
    }
    struct tw_kernel_block block = *given;
    struct tw_call call = call_for(&block, TW_CALL_FREE);
    struct tw_object *heap = tw__object_of(kernel, &call);
    if (!drop_block(heap, block.address, &block.size) && heap->has_level) {
        if (block.size != 0 && block.size <= (uint64_t)heap->level) {
            heap->level -= (int64_t)block.size;
        } else {
            tw__object_forget(heap); /* an older block of unknown size: the use is no longer known */
        }
    }
    put_block(kernel, heap, &call, &block);
    show_use(kernel, heap);
}

void tw__heap_call(struct tw_kernel *kernel, struct tw_call *call)
{
    bool is_system = call->operation == TW_CALL_SYSTEM_ALLOCATE || call->operation == TW_CALL_SYSTEM_FREE;
    bool frees = call->operation == TW_CALL_FREE || call->operation == TW_CALL_SYSTEM_FREE;
    uint64_t *requested = call->thread != NULL ? &call->thread->requested : &call->cpu->requested;
    struct tw_kernel_block block = {
        .time = call->time,
        .caller = call->caller,
        .heap = is_system ? 0 : call->handle,
        .address = call->outcome != TW_OUTCOME_DONE ? 0
                   : is_system                      ? call->handle
                                                    : call->value,
        .size = is_system ? call->value
                : frees   ? 0
                          : *requested,
    };
    if (call->outcome == TW_OUTCOME_BEGINS) {
        *requested = call->value;
    } else if (call->outcome == TW_OUTCOME_BLOCKS) {
        call->class = TW_CLASS_HEAP;
        call->handle = block.heap;
        tw__object_call(kernel, call);
    } else if (frees) {
        tw_kernel_release(kernel, &block);
    } else {
        if (call->thread != NULL && tw__wait_end(call->thread).object != NULL) {
            tw__thread_go_on(kernel, call->thread, call->time);
        }
        tw_kernel_allocate(kernel, &block);
        *requested = 0;
    }
}
