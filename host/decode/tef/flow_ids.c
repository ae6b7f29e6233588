#include "decode/tef/flow_ids.h"

#include <inttypes.h>
#include <xxhash.h>

#include "decode/tef/args.h"
#include "model/flow_id.h"

/* As the analysis of flows compares it. Free it with g_free. */
static char *spelling_of(const char *id)
{
    guint64 number;
    return tw_flow_id_number(id, &number) ? g_strdup_printf("%" G_GUINT64_FORMAT, number) : g_strdup(id);
}

/* While it is sorted, a flow's `family` stands for its name and id, and `end_args` is its id with its scope.
 */
void tw_tef_flows_add(struct tw_sorter *flows, const struct tw_tef_event *event, struct tw_tef_item flow)
{
    const char *const *fields = event->fields;
    bool is_local = fields[TW_TEF_LOCAL_ID][0] != '\0';
    g_autofree char *id = spelling_of(fields[is_local ? TW_TEF_LOCAL_ID : TW_TEF_ID]);
    g_autoptr(GString) scoped = g_string_new(id);
    flow.family = XXH3_64bits_withSeed(scoped->str, scoped->len, flow.label);
    if (*id != '\0') {
        const char *category = fields[TW_TEF_CATEGORY];
        g_string_append_printf(scoped, " (%s", *category != '\0' ? category : "no category");
        if (fields[TW_TEF_ID_SCOPE][0] != '\0') {
            g_string_append_printf(scoped, ", scope %s", fields[TW_TEF_ID_SCOPE]);
        }
        if (is_local) {
            g_string_append_printf(scoped, ", process %s", fields[TW_TEF_PROCESS]);
        }
        g_string_append_c(scoped, ')');
    }
    if (scoped->len > TW_MAX_FLOW_ID && strlen(id) <= TW_MAX_FLOW_ID) {
        g_string_printf(scoped, "(%016" PRIx64 ")", (uint64_t)XXH3_64bits(scoped->str, scoped->len));
    }
    flow.end_args = tw_values((const uint8_t *)scoped->str, scoped->len);
    tw_tef_item_add(flows, flow.family, 0, &flow);
}

static struct tw_value_reader with_id(GByteArray *out, struct tw_value_reader args, struct tw_value id)
{
    struct tw_value_reader rest = args;
    tw_args_enter(&rest, TW_VALUE_MAP);
    tw_args_take(&rest);
    g_byte_array_append(g_byte_array_set_size(out, 0), args.at, (guint)(rest.at - args.at));
    tw_args_take(&rest);
    tw_value_append(out, id);
    g_byte_array_append(out, rest.at, (guint)(rest.end - rest.at));
    return tw_values(out->data, out->len);
}

void tw_tef_flows_resolve(struct tw_tef_job *job, struct tw_sorter *flows, struct tw_sorter *others)
{
    g_autoptr(GByteArray) args = g_byte_array_new();
    uint64_t family = 0, earliest_scope = 0;
    for (struct tw_tef_item flow; tw_tef_item_next(flows, &flow);) {
        size_t size = (size_t)(flow.end_args.end - flow.end_args.at);
        uint64_t scope = XXH3_64bits(flow.end_args.at, size);
        if (flow.family != family) {
            family = flow.family;
            earliest_scope = scope;
        }
        if (scope != earliest_scope) {
            flow.args = with_id(
                args, flow.args,
                (struct tw_value){TW_VALUE_STRING, .data = (const char *)flow.end_args.at, .size = size});
            tw_tef_remark(job, TW_LEVEL_INFO, flow.offset,
                          "a flow event's name and id are also those of another category, scope or process, "
                          "so its own is added to its id",
                          NULL);
        }
        flow.family = 0;
        flow.end_args = (struct tw_value_reader){0};

        /* After all else of its time, and in the order of the file. */
        tw_tef_item_add(others, flow.row, 1 - flow.start + (int64_t)flow.offset, &flow);
    }
}
