#include "symbols/ram_report.h"

#include "symbols/input_file.h"

struct tw_ram_report {
    int64_t total;
    GHashTable *addresses;
};

/* Jansson limits the depth. */
static void add_leaves(struct tw_ram_report *report, const json_t *node)
{
    const json_t *children = json_object_get(node, "children");
    for (size_t i = 0; i < json_array_size(children); i++) {
        add_leaves(report, json_array_get(children, i));
    }

    /* The C library's heap takes whatever RAM the linker has left; only its header is a variable. */
    bool is_leftover = g_strcmp0(json_string_value(json_object_get(node, "name")), "z_malloc_heap") == 0;
    const json_t *address = json_object_get(node, "address");
    if (json_array_size(children) == 0 && json_is_integer(address) && !is_leftover) {
        uint64_t key = (uint64_t)json_integer_value(address);
        g_hash_table_add(report->addresses, g_memdup2(&key, sizeof key));
    }
}

struct tw_ram_report *tw_ram_report_load(const char *path, struct tw_error *err)
{
    json_auto_t *root = tw__input_file_json(path, err);
    const json_t *symbols = json_object_get(root, "symbols");
    const json_t *total = json_object_get(symbols, "size");
    if (!json_is_integer(total) || json_integer_value(total) < 0) {
        tw_fail(err, TW_ERR_CORRUPT, "%s: has no whole number at symbols.size, as Zephyr's RAM report has",
                path);
        return NULL;
    }
    struct tw_ram_report *report = g_new(struct tw_ram_report, 1);
    report->total = json_integer_value(total);
    report->addresses = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    add_leaves(report, symbols);
    return report;
}

void tw_ram_report_free(struct tw_ram_report *report)
{
    g_hash_table_unref(report->addresses);
    g_free(report);
}

int64_t tw_ram_report_total(const struct tw_ram_report *report)
{
    return report->total;
}

bool tw_ram_report_counts(const struct tw_ram_report *report, uint64_t address)
{
    return g_hash_table_contains(report->addresses, &address);
}
