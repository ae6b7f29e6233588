#include "analysis/band.h"

#include "store/shared.h"

/* A shared object. */
struct band {
    uint32_t starts[TW_BAND_ROWS + 1]; /* of each row's items */
    struct tw_item items[];
};

static struct band *pack(const struct tw_summary *summary, size_t *size)
{
    *size = sizeof(struct band);
    for (uint32_t i = 0; i < TW_BAND_ROWS; i++) {
        *size += summary->rows[i].count * sizeof(struct tw_item);
    }
    struct band *band = tw_shared_new(*size, NULL);
    band->starts[0] = 0;
    for (uint32_t i = 0; i < TW_BAND_ROWS; i++) {
        const struct tw_row *row = &summary->rows[i];
        band->starts[i + 1] = band->starts[i] + row->count;
        if (row->count > 0) {
            memcpy(&band->items[band->starts[i]], row->items, row->count * sizeof *row->items);
        }
    }
    return band;
}

static const struct band *band_of(const struct tw_scope *scope, const struct tw_ref *ref,
                                  const struct tw_summary *wanted)
{
    /* Where the range cuts nothing off, the band serves for any other such range too. */
    bool is_inside = ref->bounds.first >= wanted->range.after && ref->bounds.last < wanted->range.until;
    struct tw_range range = is_inside ? TW_RANGE_ALL : wanted->range;
    uint32_t first_row = wanted->first_row - wanted->first_row % TW_BAND_ROWS;
    struct tw_cache *cache = scope->query->snapshot->bands;
    struct tw_cache_key key = {
        {ref->chunk, ref->position << 32 | (uint64_t)first_row << 1 | scope->loader->catalog->levels_changed,
         wanted->grain, range.from, range.after, range.until}};
    const struct band *band = tw_cache_find(cache, key);
    if (band == NULL) {
        struct tw_summary summary = tw_summary_new(first_row, TW_BAND_ROWS, wanted->grain, range);
        tw_summarise_block(scope->loader, scope->stream, ref, &summary);
        size_t size;
        band = pack(&summary, &size);
        tw_summary_clear(&summary);
        tw_cache_keep(cache, key, band, size);
    }
    return band;
}

void tw_band_summarise(const struct tw_scope *scope, const struct tw_ref *ref, struct tw_summary *summary)
{
    uint32_t number = summary->first_row;
    if (summary->grain == 0 || ref->unwritten != NULL ||
        (number == TW_ROW_MARKS && scope->loader->catalog->levels_changed)) {
        tw_summarise_block(scope->loader, scope->stream, ref, summary);
        return;
    }
    const struct band *band = band_of(scope, ref, summary);
    for (uint32_t i = band->starts[number % TW_BAND_ROWS]; i < band->starts[number % TW_BAND_ROWS + 1]; i++) {
        tw_summary_add(summary, number, &band->items[i]);
    }
    tw_shared_release(band);
}
