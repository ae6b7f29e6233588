/* One account beside another. */
#include "analysis/explain/account.h"
#include "analysis/explain/wording.h"
#include "analysis/kernel/sheet.h"

char *tw_part_key(const json_t *part)
{
    return g_strdup_printf("%s %zu %s %s", tw_text_in(part, "kind"), strlen(tw_text_in(part, "name")),
                           tw_text_in(part, "name"), tw_text_in(part, "holder"));
}

void tw_account_compare(json_t *parts, const json_t *typical)
{
    g_autoptr(GHashTable) likes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = json_array_size(parts); i-- > 0;) {
        tw_row_int(json_array_get(parts, i), "median_ns", 0);
        tw_row_int(json_array_get(parts, i), "median_calls", 0);
        g_hash_table_insert(likes, tw_part_key(json_array_get(parts, i)), json_array_get(parts, i));
    }
    for (size_t i = 0; i < json_array_size(typical); i++) {
        const json_t *other = json_array_get(typical, i);
        g_autofree char *key = tw_part_key(other);
        json_t *part = g_hash_table_lookup(likes, key);
        if (part == NULL) {
            part = json_deep_copy(other);
            json_object_update_new(
                part, json_pack("{si sn sn sn s[]}", "ns", 0, "place", "calls", "longest_call", "details"));
            json_array_clear(json_object_get(part, "sender_details"));
            json_array_append_new(parts, part);
        }
        tw_row_int(part, "median_ns", tw_int_in(part, "median_ns") + tw_int_in(other, "ns"));
        tw_row_int(part, "median_calls", tw_int_in(part, "median_calls") + tw_int_in(other, "calls"));
        tw_account_compare(json_object_get(part, "details"), json_object_get(other, "details"));
    }
    for (size_t i = 0; i < json_array_size(parts); i++) {
        json_t *part = json_array_get(parts, i);
        if (tw_int_in(part, "median_ns") == 0) {
            tw_account_compare(json_object_get(part, "details"), NULL);
        }
        tw_row_int(part, "growth_ns", tw_int_in(part, "ns") - tw_int_in(part, "median_ns"));
    }
}
