#include "analysis/kernel/regions.h"

static bool take_first(void *site, const struct tw_event_item *item)
{
    *(tw_id *)site = item->event.site;
    return false;
}

enum tw_region tw_region_of(struct tw_sheet *sheet, tw_id track)
{
    tw_id id = 0;
    if (sheet->tracks[track].kind == TW_TRACK_COUNTER && sheet->tracks[track].role == TW_AS_NONE) {
        tw_sheet_events(sheet, track, TW_EVENT_COUNTER, take_first, &id);
    }
    const struct tw_site *site = tw_query_site(sheet->query.snapshot, id);
    if (site == NULL || !g_str_has_prefix(site->name, "MEMORY") || site->arg_count < 2 ||
        strcmp(site->arg_names[0], "used") != 0 || strcmp(site->arg_names[1], "size") != 0) {
        return TW_NO_REGION;
    }
    return g_str_has_suffix(site->name, "STACK")  ? TW_REGION_STACK
           : g_str_has_suffix(site->name, "HEAP") ? TW_REGION_HEAP
                                                  : TW_NO_REGION;
}
