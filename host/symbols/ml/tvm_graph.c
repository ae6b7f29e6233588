#include "symbols/ml/tvm_graph.h"

#include <string.h>

#include "symbols/input_file.h"

struct graph {
    const char *path;
    const struct tw_tvm_names *names;
    const json_t *attributes;
    const json_t *nodes, *shapes, *types, *first_entries;
    struct tw_error *err;
};

/* One output of a node. */
struct entry {
    size_t node;
    json_t *shape, *type;
};

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool is_shape(const json_t *shape)
{
    for (size_t i = 0; i < json_array_size(shape); i++) {
        if (!json_is_integer(json_array_get(shape, i))) {
            return false;
        }
    }
    return json_is_array(shape);
}

/* Shapes and types are listed by output, and a node such as a split has several. */
static bool find_entry(const struct graph *graph, size_t node, size_t output, struct entry *entry)
{
    const json_t *first = json_array_get(graph->first_entries, node);
    size_t index = (json_is_integer(first) ? (size_t)json_integer_value(first) : node) + output;
    *entry = (struct entry){node, json_array_get(graph->shapes, index), json_array_get(graph->types, index)};
    return (is_shape(entry->shape) && json_is_string(entry->type)) ||
           tw_fail(graph->err, TW_ERR_CORRUPT,
                   "%s: node %zu has no list of whole numbers in attrs.shape, or no type in attrs.dltype",
                   graph->path, node);
}

/* A reference is [node, output, version]. */
static bool follow(const struct graph *graph, const json_t *reference, struct entry *entry)
{
    const json_t *node = json_array_get(reference, 0);
    const json_t *output = json_array_get(reference, 1);
    if (!json_is_integer(node) || !json_is_integer(output) ||
        (uint64_t)json_integer_value(node) >= json_array_size(graph->nodes)) {
        tw_fail(graph->err, TW_ERR_CORRUPT,
                "%s: an input or a head is not [node, output, 0] of one of its nodes", graph->path);
        return false;
    }
    return find_entry(graph, (size_t)json_integer_value(node), (size_t)json_integer_value(output), entry);
}

static json_t *short_name(const struct graph *graph, const char *name, bool suffix)
{
    g_autofree char *shorter = tw__tvm_name(graph->names, name, suffix);
    return json_string(shorter);
}

static json_t *describe_port(const struct graph *graph, const struct entry *entry)
{
    const char *name = text_at(json_array_get(graph->nodes, entry->node), "name");
    return json_pack("{so sO sO}", "name", short_name(graph, name, false), "shape", entry->shape, "dtype",
                     entry->type);
}

/* Types are spelt like int8, float32x4 or bool. */
static json_int_t bytes_of(const struct entry *entry)
{
    const char *type = json_string_value(entry->type);
    char *rest;
    double bits = (double)g_ascii_strtoull(type + strcspn(type, "0123456789"), &rest, 10);
    bits *= *rest == 'x' ? (double)g_ascii_strtoull(rest + 1, NULL, 10) : 1;
    double total = (double)(((uint64_t)CLAMP(bits, 1, 0x1p32) + 7) >> 3);
    for (size_t i = 0; i < json_array_size(entry->shape); i++) {
        total = CLAMP(total * json_number_value(json_array_get(entry->shape, i)), 0, 0x1p53);
    }
    return (json_int_t)total;
}

static json_t *describe_parameters(const struct graph *graph, const json_t *attrs)
{
    static const char *const layouts[] = {"out_layout", "data_layout", "kernel_layout"};
    json_t *parameters = json_object();
    json_object_update(parameters, json_object_get(graph->attributes, text_at(attrs, "func_name")));
    json_object_set_new(parameters, "flatten",
                        json_boolean(g_strcmp0(text_at(attrs, "flatten_data"), "1") == 0));
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        json_t *layout = json_object_get(attrs, layouts[i]);
        if (json_string_length(layout) > 0) {
            json_object_set(parameters, layouts[i], layout);
        }
    }
    return parameters;
}

static void add_operand(json_t *op, const char *const keys[3], const struct entry *entry)
{
    g_autofree char *index = g_strdup_printf("%zu", entry->node);
    json_array_append_new(json_object_get(op, keys[0]), json_integer((json_int_t)entry->node));
    json_array_append(json_object_get(op, keys[1]), entry->type);
    json_object_set(json_object_get(op, keys[2]), index, entry->shape);
}

static bool add_operator(const struct graph *graph, const json_t *node, const struct entry *result,
                         json_t *ops)
{
    static const char *const in[] = {"inputs", "inputs_types", "inputs_shapes"};
    static const char *const out[] = {"outputs", "output_types", "output_shapes"};
    const json_t *attrs = json_object_get(node, "attrs");
    const json_t *inputs = json_object_get(node, "inputs");
    if (text_at(attrs, "func_name") == NULL || !json_is_array(inputs)) {
        return tw_fail(graph->err, TW_ERR_CORRUPT, "%s: node %zu lacks attrs.func_name or inputs",
                       graph->path, result->node);
    }
    json_t *op = json_pack("{so sI s[] s[] s[] s[] s{} s{} so}", "op_name",
                           short_name(graph, text_at(attrs, "func_name"), true), "index",
                           (json_int_t)result->node, in[0], out[0], in[1], out[1], in[2], out[2],
                           "parameters", describe_parameters(graph, attrs));
    json_array_append_new(ops, op);
    add_operand(op, out, result);
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        struct entry input;
        if (!follow(graph, json_array_get(inputs, i), &input)) {
            return false;
        }
        add_operand(op, in, &input);
    }
    return true;
}

static bool add_node(const struct graph *graph, size_t index, json_t *description)
{
    const json_t *node = json_array_get(graph->nodes, index);
    const char *name = text_at(node, "name");
    const char *kind = text_at(node, "op");
    struct entry entry;
    if (name == NULL || kind == NULL) {
        return tw_fail(graph->err, TW_ERR_CORRUPT, "%s: node %zu lacks its name or op", graph->path, index);
    }
    if (!find_entry(graph, index, 0, &entry)) {
        return false;
    }
    json_array_append_new(json_object_get(description, "tensors"),
                          json_pack("{so sI sO sO sI}", "name", short_name(graph, name, false), "index",
                                    (json_int_t)index, "shape", entry.shape, "dtype", entry.type, "size",
                                    bytes_of(&entry)));
    if (strcmp(kind, "null") != 0) {
        return add_operator(graph, node, &entry, json_object_get(description, "ops"));
    }
    bool is_weight = name[0] == 'p' && g_ascii_isdigit(name[1]);
    if (!is_weight) {
        json_array_append_new(json_object_get(description, "inputs"), describe_port(graph, &entry));
    }
    return true;
}

static char *common_prefix(const json_t *nodes)
{
    const char *first = NULL;
    size_t size = SIZE_MAX;
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const char *name = text_at(json_object_get(json_array_get(nodes, i), "attrs"), "func_name");
        if (name == NULL || strcmp(name, TW_TVM_NO_OPERATION) == 0) {
            continue;
        }
        first = first != NULL ? first : name;
        size_t same = 0;
        while (same < size && name[same] != '\0' && name[same] == first[same]) {
            same++;
        }
        size = same;
    }
    return first != NULL ? g_strndup(first, size) : g_strdup("");
}

bool tw__tvm_graph_load(const char *path, const struct tw_tvm_names *names, const json_t *attributes,
                        struct tw_model *model, struct tw_error *err)
{
    json_auto_t *root = tw__input_file_json(path, err);
    const json_t *attrs = json_object_get(root, "attrs");
    const json_t *heads = json_object_get(root, "heads");
    const struct graph graph = {
        .path = path,
        .names = names,
        .attributes = attributes,
        .nodes = json_object_get(root, "nodes"),
        .shapes = json_array_get(json_object_get(attrs, "shape"), 1),
        .types = json_array_get(json_object_get(attrs, "dltype"), 1),
        .first_entries = json_object_get(root, "node_row_ptr"),
        .err = err,
    };
    if (!json_is_array(graph.nodes) || !json_is_array(heads)) {
        return tw_fail(err, TW_ERR_CORRUPT, "%s: is not a TVM graph, which has nodes and heads%s", path,
                       json_object_get(root, "root") != NULL ? "; give it as --tvm-model-metadata-paths"
                                                             : "");
    }

    json_auto_t *description = json_pack("{s[] s[] s[] s[]}", "inputs", "outputs", "tensors", "ops");
    for (size_t i = 0; i < json_array_size(graph.nodes); i++) {
        if (!add_node(&graph, i, description)) {
            return false;
        }
    }
    for (size_t i = 0; i < json_array_size(heads); i++) {
        struct entry head;
        if (!follow(&graph, json_array_get(heads, i), &head)) {
            return false;
        }
        json_array_append_new(json_object_get(description, "outputs"), describe_port(&graph, &head));
    }
    *model = (struct tw_model){json_incref(description), common_prefix(graph.nodes)};
    return true;
}
