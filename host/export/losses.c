#include "export/losses.h"

#define ROW(name, kind, text) {kind, text},

json_t *tw_losses_report(const uint64_t counts[TW_LOSS_COUNT])
{
    static const struct {
        const char *kind, *text;
    } rows[] = {TW_LOSSES(ROW)};
    json_t *list = json_array();
    for (size_t i = 0; i < TW_LOSS_COUNT; i++) {
        if (counts[i] > 0) {
            json_array_append_new(list, json_pack("{ss sI ss}", "kind", rows[i].kind, "count",
                                                  (json_int_t)counts[i], "text", rows[i].text));
        }
    }
    return list;
}
