/* The blocks of every sys_heap, which k_heap, k_malloc() and the C library's malloc() are built on. Zephyr's
 * hooks give neither a block's size nor, when it is freed, its address. These run under the heap's lock, so
 * the events are in the heap's own order. A k_heap has the address of its sys_heap. */
#include <zephyr/sys/sys_heap.h>

#include "port.h"

void __real_sys_heap_init(struct sys_heap *heap, void *memory, size_t bytes);
void *__real_sys_heap_alloc(struct sys_heap *heap, size_t bytes);
void *__real_sys_heap_aligned_alloc(struct sys_heap *heap, size_t align, size_t bytes);
void *__real_sys_heap_noalign_alloc(struct sys_heap *heap, size_t align, size_t bytes);
void *__real_sys_heap_realloc(struct sys_heap *heap, void *old, size_t bytes);
void *__real_sys_heap_aligned_realloc(struct sys_heap *heap, void *old, size_t align, size_t bytes);
void __real_sys_heap_free(struct sys_heap *heap, void *block);

static void record(uint32_t code, const struct sys_heap *heap, uintptr_t value)
{
#ifdef CONFIG_USERSPACE
    if (k_is_user_context()) {
        tw__any_record2(TW__HEADER(TW_TAG_KERNEL, 2, code), TW__WORD(heap), value);
        return;
    }
#endif
    tw__zephyr_event2(code, heap, value);
}

/* The kernel holds a spinlock, and may go on to wait for a block: its hooks say if it gives up. */
static bool is_kernel_calling(void)
{
    if (k_is_user_context()) {
        return false;
    }
    unsigned int key = arch_irq_lock();
    arch_irq_unlock(key);
    return !arch_irq_unlocked(key);
}

static void *allocated(const struct sys_heap *heap, void *block, size_t bytes)
{
    if (bytes > 0) {
        record(TW_KERNEL_CODE(HEAP, ALLOCATE, BEGINS), heap, bytes);
        if (block != NULL || !is_kernel_calling()) {
            record(TW__DONE_IF(block != NULL, HEAP, ALLOCATE), heap, (uintptr_t)block);
        }
    }
    return block;
}

static void freed(const struct sys_heap *heap, const void *block)
{
    if (block != NULL) {
        record(TW_KERNEL_CODE(HEAP, FREE, DONE), heap, (uintptr_t)block);
    }
}

static void *moved(const struct sys_heap *heap, const void *old, void *block, size_t bytes)
{
    if (block != NULL || bytes == 0) {
        freed(heap, old);
    }
    return allocated(heap, block, bytes);
}

void __wrap_sys_heap_init(struct sys_heap *heap, void *memory, size_t bytes)
{
    __real_sys_heap_init(heap, memory, bytes);
    record(TW_KERNEL_CODE(HEAP, CREATE, DONE), heap, bytes);
}

void *__wrap_sys_heap_alloc(struct sys_heap *heap, size_t bytes)
{
    return allocated(heap, __real_sys_heap_alloc(heap, bytes), bytes);
}

void *__wrap_sys_heap_aligned_alloc(struct sys_heap *heap, size_t align, size_t bytes)
{
    return allocated(heap, __real_sys_heap_aligned_alloc(heap, align, bytes), bytes);
}

void *__wrap_sys_heap_noalign_alloc(struct sys_heap *heap, size_t align, size_t bytes)
{
    return allocated(heap, __real_sys_heap_noalign_alloc(heap, align, bytes), bytes);
}

void *__wrap_sys_heap_realloc(struct sys_heap *heap, void *old, size_t bytes)
{
    return moved(heap, old, __real_sys_heap_realloc(heap, old, bytes), bytes);
}

void *__wrap_sys_heap_aligned_realloc(struct sys_heap *heap, void *old, size_t align, size_t bytes)
{
    return moved(heap, old, __real_sys_heap_aligned_realloc(heap, old, align, bytes), bytes);
}

void __wrap_sys_heap_free(struct sys_heap *heap, void *block)
{
    freed(heap, block);
    __real_sys_heap_free(heap, block);
}

void tw__zephyr_declare_heaps(void)
{
    STRUCT_SECTION_FOREACH(k_heap, heap)
    {
        TW__DONE_WITH(HEAP, CREATE, heap, heap->heap.init_bytes);
    }
}
