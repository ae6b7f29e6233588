#include "decode/psf/preamble.h"

#define OPTION_64_BITS 8u
#define STREAM_PER_CORE 2u
#define OS_TICKS_PER_WRAP 256
#define MAX_ENTRIES 65536
#define MAX_NAME_SIZE 256
#define MAX_STATES 16

size_t tw_psf_find_magic(const uint8_t *bytes, size_t size)
{
    /* Both byte orders have an "F" in the middle. */
    const uint8_t *letter;
    for (size_t from = 1; from < size && (letter = memchr(bytes + from, 'F', size - from)) != NULL;) {
        size_t found = (size_t)(letter - bytes);
        for (size_t at = found > 1 ? found - 2 : 0; at < found; at++) {
            if (at + TW_PSF_MAGIC_SIZE <= size && tw_psf_is_magic(bytes + at)) {
                return at;
            }
        }
        from = found + 1;
    }
    return size;
}

static bool is_read(unsigned kernel)
{
    return kernel == TW_PSF_FREERTOS || kernel == TW_PSF_ZEPHYR || kernel == TW_PSF_BARE_METAL;
}

/* Returns what follows it. */
static const uint8_t *parse_timer(struct tw_psf_header *header, const uint8_t *at)
{
    unsigned word = header->word_size;
    header->timer = tw_psf_u32(header, at);
    if (header->version >= 13) {
        header->period = tw_psf_u32(header, at + 4);
        header->hz = tw_psf_word(header, at + 8);
        at += 8 + word;
    } else {
        header->hz = tw_psf_word(header, at + word);
        header->period = tw_psf_u32(header, at + 2 * (size_t)word);
        at += 2 * word + 4;
    }
    header->tick_hz = tw_psf_u32(header, at + 4);
    header->latest_stamp = tw_psf_u32(header, at + 8);
    return at + 16 + (header->version < 13 ? word - 4 : 0);
}

enum tw_psf_parse tw_psf_parse_preamble(const uint8_t *bytes, size_t size, struct tw_psf_header *header)
{
    if (size < TW_PSF_HEADER_SIZE) {
        return TW_PSF_SHORT;
    }
    *header = (struct tw_psf_header){.is_big_endian = bytes[0] != 0};
    header->version = tw_psf_u16(header, bytes + 4);
    header->kernel = tw_psf_u16(header, bytes + 6);
    bool is_covered = header->version >= TW_PSF_FIRST_VERSION && header->version <= TW_PSF_LAST_VERSION;
    if (!is_covered || !is_read(header->kernel)) {
        bool is_percepio =
            header->version < 64 && (is_read(header->kernel) || header->kernel == TW_PSF_THREADX);
        return is_percepio ? TW_PSF_FOREIGN : TW_PSF_INVALID;
    }
    uint32_t cores = tw_psf_u32(header, bytes + 12);
    size_t word = header->word_size = tw_psf_u32(header, bytes + 8) & OPTION_64_BITS ? 8 : 4;
    header->core_count = cores & 0xff;
    header->has_stream_per_core = header->core_count > 1 && (cores >> 8 & 3) == STREAM_PER_CORE;
    header->chaining_ticks = tw_psf_u32(header, bytes + 16);
    memcpy(header->platform, bytes + (header->version >= 13 ? 24 : 20), sizeof header->platform - 1);

    size_t timer_size = header->version >= 13 ? 24 + word : 16 + 3 * word;
    header->table_at = TW_PSF_HEADER_SIZE + timer_size + 3 * word;
    if (size < header->table_at) {
        return TW_PSF_SHORT;
    }
    const uint8_t *table = parse_timer(header, bytes + TW_PSF_HEADER_SIZE);
    header->entry_count = tw_psf_word(header, table);
    header->name_size = tw_psf_word(header, table + word);
    header->state_count = tw_psf_word(header, table + 2 * word);
    bool needs_period = header->timer == TW_PSF_OS_UP || header->timer == TW_PSF_OS_DOWN;
    if (header->core_count - 1 >= TW_PSF_MAX_CORES || header->timer < TW_PSF_FREE_UP ||
        header->timer > TW_PSF_CUSTOM_DOWN || (needs_period && header->period == 0) ||
        header->entry_count > MAX_ENTRIES || header->name_size - 1 >= MAX_NAME_SIZE ||
        header->state_count - 1 >= MAX_STATES) {
        return TW_PSF_INVALID;
    }
    header->entry_size = ((1 + header->state_count) * word + 4 + header->name_size + word - 1) / word * word;
    header->size = header->table_at + header->entry_count * header->entry_size;
    return size < header->size ? TW_PSF_SHORT : TW_PSF_PARSED;
}

struct tw_psf_entry tw_psf_entry_at(const struct tw_psf_header *header, const uint8_t *preamble, size_t index)
{
    const uint8_t *at = preamble + header->table_at + index * header->entry_size;
    const uint8_t *options = at + (1 + header->state_count) * header->word_size;
    struct tw_psf_entry entry = {tw_psf_word(header, at), {0}, tw_psf_u32(header, options), options + 4};
    for (size_t i = 0; i < MIN(header->state_count, G_N_ELEMENTS(entry.states)); i++) {
        entry.states[i] = tw_psf_word(header, at + (1 + i) * header->word_size);
    }
    return entry;
}

uint64_t tw_psf_wrap(const struct tw_psf_header *header)
{
    if (header->timer == TW_PSF_OS_UP || header->timer == TW_PSF_OS_DOWN) {
        return (uint64_t)OS_TICKS_PER_WRAP * header->period;
    }
    return header->timer >= TW_PSF_CUSTOM_UP && header->period != 0 ? header->period : UINT64_C(1) << 32;
}
