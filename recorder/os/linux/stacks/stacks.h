/* Call stacks, which the service finds and names from the process's own files. The host reads none of them.
 * All this is for the service's thread alone. */
#pragma once

#include <elf.h>

#include "../internal.h"

/* ---- modules.c ---- */

/* The program or a library, with a mapping of its file that stays valid if it is unloaded meanwhile. */
struct tw__module {
    struct tw__module *next;
    uintptr_t start, end, bias;
    char *path;
    char build_id[2 * 32 + 1];
    uint64_t fingerprint;
    bool is_loaded;
    uint32_t id; /* 0 until it is defined */

    const uint8_t *image; /* NULL if the file cannot be read, or is no longer the one that was loaded */
    size_t image_size;
    bool is_mapped;

    struct tw__symbol *symbols; /* sorted; read when they are first needed */
    size_t symbol_count;
    bool has_read_symbols;
};

/* Take note of what has been loaded and unloaded. */
void tw__modules_refresh(void);
struct tw__module *tw__module_at(uintptr_t address);

/* The `size` bytes at an offset in the file, or NULL. */
const void *tw__module_bytes(const struct tw__module *module, uint64_t offset, uint64_t size);

/* What the file holds for an address of the ELF, up to `*end`; or NULL. */
const uint8_t *tw__module_content(const struct tw__module *module, uint64_t address, const uint8_t **end);
const Elf64_Phdr *tw__module_segment(const struct tw__module *module, uint32_t type);

/* ---- symbols.c ---- */

/* The name of the function around an address of the ELF, or NULL. */
const char *tw__symbol_at(struct tw__module *module, uint64_t address);

/* ---- frames.c ---- */

void tw__frames_forget(uintptr_t start, uintptr_t end);

/* ---- unwind.c ---- */

/* A thread at one moment. */
struct tw__snapshot {
    uintptr_t pc, sp, fp, link;
    const uint8_t *stack; /* a copy from `sp` up */
    size_t stack_size;
};

/* The starts of the functions on the stack, innermost first. If the outermost was not reached, the last is 0.
 */
size_t tw__unwind(const struct tw__snapshot *snapshot, uintptr_t functions[TW_LX_MAX_DEPTH]);

/* ---- cfi.c ---- */

/* How to find the caller's registers at one instruction. */
struct tw__rule {
    enum {
        TW__SAME,
        TW__SAVED, /* at the frame's address plus the offset */
        TW__UNDEFINED,
        TW__UNKNOWN,
    } how;
    int64_t offset;
};

struct tw__row {
    enum {
        TW__FROM_SP,
        TW__FROM_FP,
        TW__FROM_ELSEWHERE,
    } base; /* of the frame's address, which is the caller's stack pointer */
    int64_t offset;
    struct tw__rule fp, pc;
};

/* From .eh_frame, for an address of the ELF. `function` is where the code that the entry covers starts. */
bool tw__cfi_row(const struct tw__module *module, uint64_t address, uint64_t *function, struct tw__row *row);

/* ---- sampler.c ---- */

struct tw__sampler;

/* NULL with errno set. */
struct tw__sampler *tw__sampler_open(uint32_t tid, uint32_t hz);
void tw__sampler_close(struct tw__sampler *sampler);
bool tw__sampler_has_samples(const struct tw__sampler *sampler);

/* Record the samples that wait, and return how many were lost. */
uint64_t tw__sampler_read(struct tw__sampler *sampler, uint64_t ticks_per_second);
