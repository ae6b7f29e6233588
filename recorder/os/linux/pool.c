/* The blocks. Writers take and open them without a lock. When streaming, the drain gives each back; in a
 * black box, a writer takes the oldest that no thread holds. */
#include <errno.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "internal.h"

#define BLOCKS_PER_RING 64

static struct {
    uint32_t count; /* 0 until the rest is ready */
    uint8_t *mapping;
    size_t mapping_size;
    uint8_t *blocks;
    struct tw_lx_box *box;
    int bell;

    uint64_t free;    /* a list, with a count of changes in the high half, so that a stale swap fails */
    uint64_t touched; /* blocks are first used in turn, so that memory is spent only as it is needed */
    uint32_t opened;  /* a list, newest first */
    uint64_t order;
} pool;

static struct tw__slot slots[TW_LX_MAX_BLOCKS];

bool tw__pool_create(uint32_t block_count, int box_fd)
{
    bool is_box = box_fd >= 0;
    size_t before = is_box ? TW_LX_BOX_HEAD_SIZE + TW_LX_DEFINITIONS_SIZE : 0;
    size_t size = before + (size_t)block_count * TW_LX_BLOCK_SIZE;

    /* Blocks are aligned to their size, which is more than mmap promises. */
    pool.mapping_size = size + TW_LX_BLOCK_SIZE;
    pool.mapping = mmap(NULL, pool.mapping_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pool.mapping == MAP_FAILED) {
        return false;
    }
    uint8_t *start = pool.mapping + (-(uintptr_t)pool.mapping & (TW_LX_BLOCK_SIZE - 1));
    if ((is_box && mmap(start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, box_fd, 0) != start) ||
        (pool.bell = tw__file_lift(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))) < 0) {
        munmap(pool.mapping, pool.mapping_size);
        return false;
    }
    pool.box = is_box ? (struct tw_lx_box *)(void *)start : NULL;
    pool.blocks = start + before;
    for (uint32_t i = 0; i < block_count; i++) {
        slots[i] = (struct tw__slot){.block = (void *)(pool.blocks + (size_t)i * TW_LX_BLOCK_SIZE)};
    }
    TW__STORE(&pool.count, block_count);
    return true;
}

bool tw__pool_exists(void)
{
    return TW__LOAD(&pool.count) != 0;
}

struct tw_lx_box *tw__pool_box(void)
{
    return pool.box;
}

void tw__pool_forget(void)
{
    if (pool.count != 0) {
        munmap(pool.mapping, pool.mapping_size);
        close(pool.bell);
    }
    memset(&pool, 0, sizeof pool);
}

struct tw__slot *tw__pool_slot(uint32_t index)
{
    return &slots[index - 1];
}

static uint32_t index_of(const struct tw__slot *slot)
{
    return (uint32_t)(slot - slots) + 1;
}

static uint64_t next_free(uint64_t old, uint32_t first)
{
    return ((old >> 32) + 1) << 32 | first;
}

static struct tw__slot *take_free(void)
{
    uint64_t list = TW__LOAD(&pool.free);
    while ((uint32_t)list != 0) {
        struct tw__slot *slot = tw__pool_slot((uint32_t)list);
        if (TW__SWAP_IF(&pool.free, &list, next_free(list, TW__LOAD(&slot->next)))) {
            return slot;
        }
    }
    uint64_t index = TW__LOAD(&pool.touched) < pool.count ? TW__ADD(&pool.touched, 1) : UINT64_MAX;
    return index <= pool.count ? tw__pool_slot((uint32_t)index) : NULL;
}

/* The process may be killed at any point, so the block stops counting before its records go. */
static struct tw__slot *take_oldest(void)
{
    for (uint32_t i = 0; i < pool.count; i++) {
        struct tw__slot *slot = &slots[(TW__ADD(&pool.touched, 1) - 1) % pool.count];
        if (TW__SWAP_IF(&slot->is_held, &(uint32_t){0}, 1)) {
            uint64_t until = TW__LOAD(&pool.box->overwritten_until);
            while (until < slot->closed && !TW__SWAP_IF(&pool.box->overwritten_until, &until, slot->closed)) {
            }
            __atomic_store_n(&slot->block->order, 0, __ATOMIC_SEQ_CST);
            __atomic_signal_fence(__ATOMIC_SEQ_CST);
            memset(slot->block, 0, TW_LX_BLOCK_SIZE);
            return slot;
        }
    }
    return NULL;
}

struct tw__slot *tw__pool_take(void)
{
    return pool.box != NULL ? take_oldest() : take_free();
}

void tw__pool_open(struct tw__slot *slot)
{
    uint64_t order = TW__ADD(&pool.order, 1);
    TW__STORE(&slot->block->order, order);
    if (pool.box != NULL) {
        if (slot->block->sequence == 0) {
            tw__pool_ring(); /* threads come, so others may have gone and left their blocks */
        }
        return;
    }
    TW__STORE(&slot->is_held, 1);
    uint32_t first = TW__LOAD(&pool.opened);
    do {
        TW__STORE(&slot->next, first);
    } while (!TW__SWAP_IF(&pool.opened, &first, index_of(slot)));
    if (order % BLOCKS_PER_RING == 0) {
        tw__pool_ring();
    }
}

void tw__pool_close(struct tw__slot *slot)
{
    if (pool.box != NULL) {
        slot->closed = tw__ticks();
    }
    TW__STORE(&slot->is_held, 0);
}

uint32_t tw__pool_opened(void)
{
    uint32_t reversed = 0;
    for (uint32_t index = __atomic_exchange_n(&pool.opened, 0, __ATOMIC_ACQ_REL); index != 0;) {
        struct tw__slot *slot = tw__pool_slot(index);
        uint32_t next = TW__LOAD(&slot->next);
        slot->read = sizeof(struct tw_lx_block);
        TW__STORE(&slot->next, reversed);
        reversed = index;
        index = next;
    }
    return reversed;
}

void tw__pool_give_back(struct tw__slot *slot)
{
    memset(slot->block, 0, slot->read);
    uint64_t list = TW__LOAD(&pool.free);
    do {
        TW__STORE(&slot->next, (uint32_t)list);
    } while (!TW__SWAP_IF(&pool.free, &list, next_free(list, index_of(slot))));
}

int tw__pool_bell(void)
{
    return pool.bell;
}

/* Not write(), at which a thread can be cancelled. */
void tw__pool_ring(void)
{
    int saved = errno;
    syscall(SYS_write, pool.bell, &(uint64_t){1}, sizeof(uint64_t));
    errno = saved;
}
