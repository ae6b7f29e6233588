/* The file is a list of nodes that refer to each other by index. A member's value is always a string, and
 * nothing in the file says whether "12" is twelve or node 12, so the tables below do. A number that neither
 * knows is left out. */
#include "symbols/ml/tvm_metadata.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "symbols/input_file.h"

#define MAX_VALUE_DEPTH 4 /* pad_width, a list of pairs, is the deepest */
#define MAX_VALUES 256    /* in one attribute */
#define MAX_CALL_DEPTH 256

/* clang-format off */
static const char *const references[] = {
    "axes", "begin", "channels", "data_layout", "dilation", "dst_layout", "end", "indices_or_sections",
    "kernel_layout", "kernel_size", "layout", "newshape", "out_layout", "output_padding", "output_size",
    "pad_mode", "pad_width", "padding", "pool_size", "reps", "roi", "shape", "slice_mode", "src_layout",
    "strides", "units", NULL,
};
static const char *const numbers[] = {
    "a_max", "a_min", "alpha", "beta", "bias", "block_size", "epsilon", "eps", "groups", "multiplier",
    "num_newaxis", "rate", "scale_h", "scale_w", "shift", "tile_size", NULL,
};
static const char *const flags[] = {
    "align_corners", "allowzero", "ceil_mode", "center", "count_include_pad", "exclude",
    "is_lshift_required", "is_rshift_required", "keepdims", "select_last_index", "transpose_a", "transpose_b",
    NULL,
};

/* `axis` is either, by the kind of attributes. */
static const char *const axis_references[] = {
    "relay.attrs.ArgReduceAttrs", "relay.attrs.GatherAttrs", "relay.attrs.L2NormalizeAttrs",
    "relay.attrs.ReduceAttrs", "relay.attrs.SqueezeAttrs", "relay.attrs.StackAttrs", "relay.attrs.TakeAttrs",
    "relay.attrs.VarianceAttrs", NULL,
};
static const char *const axis_numbers[] = {
    "relay.attrs.BatchNormAttrs", "relay.attrs.BiasAddAttrs", "relay.attrs.ConcatenateAttrs",
    "relay.attrs.ExpandDimsAttrs", "relay.attrs.LayerNormAttrs", "relay.attrs.LRNAttrs",
    "relay.attrs.PReluAttrs", "relay.attrs.SoftmaxAttrs", "relay.attrs.SplitAttrs", NULL,
};
/* clang-format on */

struct walk {
    const json_t *nodes;
    GHashTable *visited; /* expressions share their operands */
    json_t *attributes;
};

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

/* By an index, as a number or as a string. Node 0 stands for nothing. */
static const json_t *node_at(const json_t *nodes, const json_t *index)
{
    uint64_t at = json_is_string(index) ? g_ascii_strtoull(json_string_value(index), NULL, 10)
                                        : (uint64_t)json_integer_value(index);
    return at != 0 ? json_array_get(nodes, at) : NULL;
}

static const json_t *member(const json_t *nodes, const json_t *node, const char *name)
{
    return node_at(nodes, json_object_get(json_object_get(node, "attrs"), name));
}

/* NULL if the text is none. */
static json_t *number(const char *text)
{
    gint64 whole;
    if (g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &whole, NULL)) {
        return json_integer(whole);
    }
    char *end;
    double value = g_ascii_strtod(text, &end);
    return end != text && *end == '\0' && isfinite(value) ? json_real(value) : NULL;
}

/* NULL for an empty string, and for anything but a string, a number or a list of them. */
static json_t *value_of(const json_t *nodes, const json_t *node, int depth, int *budget)
{
    const char *type = text_at(node, "type_key");
    const char *text = text_at(node, "repr_str");
    if (depth > MAX_VALUE_DEPTH || --*budget < 0) {
        return NULL;
    }
    if (strcmp(type, "runtime.String") == 0) {
        return text[0] != '\0' ? json_string(text) : NULL;
    }
    if (strcmp(type, "IntImm") == 0 || strcmp(type, "FloatImm") == 0) {
        return number(text_at(json_object_get(node, "attrs"), "value"));
    }
    if (strcmp(type, "Array") != 0) {
        return g_str_has_prefix(type, "runtime.Box") ? number(text) : NULL;
    }
    const json_t *items = json_object_get(node, "data");
    json_auto_t *list = json_array();
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = value_of(nodes, node_at(nodes, json_array_get(items, i)), depth + 1, budget);
        if (json_array_append_new(list, item) != 0) {
            return NULL;
        }
    }
    return json_incref(list);
}

static json_t *attribute(const json_t *nodes, const char *type, const char *name, json_t *spelling)
{
    json_auto_t *value = number(json_is_string(spelling) ? json_string_value(spelling) : "");
    bool is_axis = strcmp(name, "axis") == 0;
    if (value == NULL) {
        return json_string_length(spelling) > 0 ? json_incref(spelling) : NULL;
    }
    if (is_axis ? g_strv_contains(axis_references, type) : g_strv_contains(references, name)) {
        return value_of(nodes, node_at(nodes, spelling), 0, &(int){MAX_VALUES});
    }
    if (is_axis ? g_strv_contains(axis_numbers, type) : g_strv_contains(numbers, name)) {
        return json_incref(value);
    }
    return g_strv_contains(flags, name) ? json_boolean(json_integer_value(value)) : NULL;
}

/* Operands first, so that of two operators with one attribute the later wins. */
static void gather(const struct walk *walk, const json_t *node, int depth)
{
    if (node == NULL || depth > MAX_CALL_DEPTH || !g_hash_table_add(walk->visited, (void *)node)) {
        return;
    }
    const json_t *items = json_object_get(node, "data");
    for (size_t i = 0; i < json_array_size(items); i++) {
        gather(walk, node_at(walk->nodes, json_array_get(items, i)), depth + 1);
    }
    static const char *const children[] = {"args", "fields", "tuple_value", "body"};
    for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
        gather(walk, member(walk->nodes, node, children[i]), depth + 1);
    }
    if (strcmp(text_at(node, "type_key"), "relay.Call") != 0) {
        return;
    }
    const json_t *attrs = member(walk->nodes, node, "attrs");
    const char *name;
    json_t *spelling;
    json_object_foreach(json_object_get(attrs, "attrs"), name, spelling)
    {
        json_t *value = attribute(walk->nodes, text_at(attrs, "type_key"), name, spelling);
        if (value != NULL) {
            json_object_set_new(walk->attributes, name, value);
        }
    }
}

json_t *tw__tvm_metadata_load(const char *path, struct tw_error *err)
{
    json_auto_t *root = tw__input_file_json(path, err);
    const json_t *nodes = json_object_get(root, "nodes");
    const json_t *functions = node_at(nodes, json_object_get(root, "root"));
    const json_t *names = json_object_get(functions, "keys");
    if (!json_is_array(names)) {
        tw_fail(err, TW_ERR_CORRUPT, "%s: is not TVM's function_metadata as tvm.ir.save_json writes it%s",
                path, json_object_get(root, "heads") != NULL ? "; give a graph as --tvm-model-paths" : "");
        return NULL;
    }
    json_t *result = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (name == NULL || strcmp(name, "__tvm_main__") == 0) {
            continue;
        }
        g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
        const struct walk walk = {nodes, visited, json_object()};
        const json_t *function = node_at(nodes, json_array_get(json_object_get(functions, "data"), i));
        gather(&walk, member(nodes, function, "relay_primfuncs"), 0);
        json_object_set_new(result, name, walk.attributes);
    }
    return result;
}
