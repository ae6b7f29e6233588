/* Numbers code addresses. A thread only takes a number; the service finds out later what it stands for. */
#include "stacks.h"

#define TABLE_BITS 17
#define FORGOTTEN 1

static uintptr_t addresses[TW_LX_MAX_ID + 1]; /* by id */
static uint16_t table[1u << TABLE_BITS];
static uint32_t count, defined;
static uint32_t module_count;

/* The slot with the address, or the empty one where it belongs. */
static uint16_t *find(uintptr_t address, uint16_t *id)
{
    for (uint64_t at = address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TABLE_BITS);; at++) {
        uint16_t *slot = &table[at % TW__COUNT(table)];
        *id = TW__LOAD(slot);
        if (*id == 0 || TW__LOAD(&addresses[*id]) == address) {
            return slot;
        }
    }
}

uint32_t tw__frame_id(uintptr_t address)
{
    uint16_t id;
    find(address, &id);
    if (id != 0 || address <= FORGOTTEN || TW__LOAD(&count) == TW_LX_MAX_ID) {
        return address > FORGOTTEN ? id : 0;
    }
    sigset_t saved;
    tw__lock(&saved);
    uint16_t *slot = find(address, &id);
    if (id == 0 && count < TW_LX_MAX_ID) {
        id = (uint16_t)(count + 1);
        TW__STORE(&addresses[id], address);
        TW__STORE(&count, id);
        TW__STORE(slot, id);
    }
    tw__unlock(&saved);
    return id;
}

/* Another library may come to lie there. A frame that was not named in time stays without a name. */
void tw__frames_forget(uintptr_t start, uintptr_t end)
{
    for (uint32_t id = TW__LOAD(&count); id > 0; id--) {
        if (TW__LOAD(&addresses[id]) - start < end - start) {
            TW__STORE(&addresses[id], FORGOTTEN);
        }
    }
}

static void define(uint32_t id, uintptr_t address)
{
    struct tw_lx_definition frame = {.kind = TW_LX_FRAME, .id = id, .address = address};
    struct tw__module *module = tw__module_at(address);
    if (module == NULL) {
        tw__define(frame, NULL, NULL);
        return;
    }
    if (module->id == 0) {
        const struct tw_lx_definition definition = {.kind = TW_LX_MODULE, .id = ++module_count};
        module->id = tw__define(definition, module->path, module->build_id);
    }
    frame.number = module->id;
    frame.address -= module->bias;
    const char *name = tw__symbol_at(module, frame.address);
    if (name == NULL) { /* so that all of a stripped function is one frame */
        tw__cfi_row(module, frame.address, &frame.address, &(struct tw__row){0});
    }
    tw__define(frame, name, NULL);
}

void tw__frames_define(void)
{
    uint32_t last = TW__LOAD(&count);
    if (last > 0) {
        tw__modules_refresh();
    }
    while (defined < last) {
        uintptr_t address = TW__LOAD(&addresses[++defined]);
        if (address != FORGOTTEN) {
            define(defined, address);
        }
    }
}
