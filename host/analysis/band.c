#include "analysis/band.h"

#include "store/shared.h"

#define BAND_ROWS 32

static void clear_band(void *band)
{
    tw_summary_clear(band);
}

static const struct tw_summary *band_of(const struct tw_scope *scope, const struct tw_ref *ref, uint32_t row,
                                        uint64_t grain)
{
    struct tw_cache *cache = scope->query->snapshot->bands;
    uint32_t first_row = row - (row - TW_ROW_SPANS) % BAND_ROWS;
    struct tw_cache_key key = {{ref->chunk, ref->position << 32 | first_row, grain}};
    const struct tw_summary *known = tw_cache_find(cache, key);
    if (known != NULL) {
        return known;
    }

    struct tw_summary *band = tw_shared_new(sizeof *band, clear_band);
    *band = tw_summary_new(first_row, BAND_ROWS, grain, TW_RANGE_ALL);
    tw_summarise_block(scope->loader, scope->stream, ref, band);
    size_t size = sizeof *band + BAND_ROWS * sizeof *band->rows;
    for (uint32_t i = 0; i < BAND_ROWS; i++) {
        size += band->rows[i].capacity * sizeof(struct tw_item);
    }
    tw_cache_keep(cache, key, band, size);
    return band;
}

void tw_band_summarise(const struct tw_scope *scope, const struct tw_ref *ref, struct tw_summary *summary)
{
    /* A band is made for no range in particular, so it serves only where the range cuts nothing off. */
    bool is_inside = ref->bounds.first >= summary->range.after && ref->bounds.last < summary->range.until;
    uint32_t number = summary->first_row;
    if (number < TW_ROW_SPANS || summary->grain == 0 || ref->unwritten != NULL || !is_inside) {
        tw_summarise_block(scope->loader, scope->stream, ref, summary);
        return;
    }
    const struct tw_summary *band = band_of(scope, ref, number, summary->grain);
    const struct tw_row *row = &band->rows[number - band->first_row];
    for (uint32_t i = 0; i < row->count; i++) {
        tw_summary_add(summary, number, &row->items[i]);
    }
    tw_shared_release(band);
}
