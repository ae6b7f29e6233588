#include "link/probe/locate.h"

enum {
    USUAL_RAM = 0x20000000,
    USUAL_RAM_SIZE = 256 << 10,
    MAX_SEARCH_SIZE = 64 << 20,
    PIECE_SIZE = 1024, /* RAM ends on such a boundary, and the target runs between two pieces */
};

static bool parse_range(struct tw_locator *locator, const char *text, struct tw_error *err)
{
    g_auto(GStrv) parts = g_strsplit(text, "+", 2);
    return (g_strv_length(parts) == 2 &&
            tw__number_in(g_strstrip(parts[0]), 0, UINT32_MAX, &locator->start) &&
            tw__number_in(g_strstrip(parts[1]), TW_MAX_MARKER_SIZE, MAX_SEARCH_SIZE, &locator->size) &&
            locator->size - 1 <= UINT32_MAX - locator->start) ||
           tw_fail(err, TW_ERR_USAGE,
                   "--probe-search %s: must be START+SIZE, of at most 64 MiB, as in 0x20000000+0x10000",
                   text);
}

bool tw__locator_init(struct tw_locator *locator, const struct tw_link *link, const atomic_bool *is_cancelled,
                      struct tw_error *err)
{
    const char *range = tw_setting_value(link->options.settings, "probe-search");
    bool has_address = tw_setting_value(link->options.settings, "probe-address") != NULL;
    *locator =
        (struct tw_locator){.options = &link->options, .size = has_address, .is_cancelled = is_cancelled};
    if (range != NULL && has_address) {
        return tw_fail(err, TW_ERR_USAGE, "give --probe-address or --probe-search, not both");
    }
    return range != NULL ? parse_range(locator, range, err)
                         : tw__link_number(link, "probe-address", 0, UINT32_MAX, &locator->start, err);
}

static bool find_symbol(const struct tw_locator *locator, const char *name, uint32_t *address)
{
    const struct tw_link_options *options = locator->options;
    uint64_t found = 0;
    bool ok = options->elf_path != NULL && options->find_symbol(options->elf_path, name, &found);
    *address = (uint32_t)found;
    return ok;
}

bool tw__locator_has_symbol(const struct tw_locator *locator, const struct tw_quarry *quarry)
{
    uint32_t address;
    for (const char *const *symbol = quarry->symbols; *symbol != NULL; symbol++) {
        if (find_symbol(locator, *symbol, &address)) {
            return true;
        }
    }
    return false;
}

static bool is_at(struct tw_debug_server *server, const struct tw_quarry *quarry, uint32_t address,
                  GString *why)
{
    uint8_t bytes[TW_MAX_MARKER_SIZE];
    if (!tw__server_read(server, address, bytes, quarry->marker_size)) {
        g_string_printf(why, "cannot read at 0x%08x (%s)", address, server->refusal);
        return false;
    }
    g_string_printf(why, "no %s at 0x%08x", quarry->name, address);
    return memcmp(bytes, quarry->marker, quarry->marker_size) == 0;
}

/* The search ends where the memory does. */
static bool search(const struct tw_locator *locator, struct tw_debug_server *server,
                   const struct tw_quarry *quarry, uint32_t start, uint32_t size, uint32_t *address,
                   GString *why)
{
    uint8_t window[TW_MAX_MARKER_SIZE + PIECE_SIZE] = {0}; /* the end of the last piece, and this one */
    uint32_t done = 0;
    while (done < size && !*locator->is_cancelled) {
        uint32_t piece = MIN(size - done, PIECE_SIZE - (start + done) % PIECE_SIZE);
        if (!tw__server_read(server, start + done, window + TW_MAX_MARKER_SIZE, piece)) {
            break;
        }
        tw__server_release(server);
        for (uint32_t at = 0; at + quarry->marker_size <= TW_MAX_MARKER_SIZE + piece; at++) {
            *address = start + done + at - TW_MAX_MARKER_SIZE;
            if (*address % quarry->alignment == 0 &&
                memcmp(window + at, quarry->marker, quarry->marker_size) == 0) {
                return true;
            }
        }
        memmove(window, window + piece, TW_MAX_MARKER_SIZE);
        done += piece;
    }
    if (done == 0) {
        g_string_printf(why, "cannot read at 0x%08x (%s)", start, server->refusal);
    } else {
        g_string_printf(why, "no %s in 0x%08x+0x%x", quarry->name, start, done);
    }
    return false;
}

bool tw__locate(const struct tw_locator *locator, struct tw_debug_server *server,
                const struct tw_quarry *quarry, uint32_t *address, GString *why)
{
    if (locator->size == 1) {
        *address = locator->start;
        return is_at(server, quarry, *address, why);
    }
    if (locator->size > 1) {
        return search(locator, server, quarry, locator->start, locator->size, address, why);
    }
    bool has_symbol = false;
    for (const char *const *symbol = quarry->symbols; *symbol != NULL; symbol++) {
        if (find_symbol(locator, *symbol, address)) {
            has_symbol = true;
            if (is_at(server, quarry, *address, why)) {
                return true;
            }
        }
    }
    if (!has_symbol && search(locator, server, quarry, USUAL_RAM, USUAL_RAM_SIZE, address, why)) {
        return true;
    }
    g_string_append(why, has_symbol ? ": the firmware has not set it up, or is not that of the ELF"
                                    : ": give the ELF that names it, or --probe-search");
    return false;
}
