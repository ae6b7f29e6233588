#include "symbols/ml/tflite.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/ml/tflite_names.h"
#include "symbols/ml/tflite_options.h"

#define MAX_VALUES 4000000  /* in the description; weights do not count */
#define VALUES_PER_ENTRY 32 /* what a tensor or an operator counts for, besides its lists */

/* The fields of the schema's tables. */
enum {
    MODEL_OPERATOR_CODES = 1,
    MODEL_SUBGRAPHS = 2,
    MODEL_SIGNATURES = 7
};
enum {
    SUBGRAPH_TENSORS,
    SUBGRAPH_INPUTS,
    SUBGRAPH_OUTPUTS,
    SUBGRAPH_OPERATORS
};
enum {
    TENSOR_SHAPE,
    TENSOR_TYPE,
    TENSOR_NAME = 3,
    TENSOR_QUANTIZATION,
    TENSOR_SHAPE_SIGNATURE = 7
};
enum {
    QUANTIZATION_SCALE = 2,
    QUANTIZATION_ZERO_POINT,
    QUANTIZATION_DIMENSION = 6
};
enum {
    OPERATOR_CODE,
    OPERATOR_INPUTS,
    OPERATOR_OUTPUTS,
    OPERATOR_OPTIONS_KIND,
    OPERATOR_OPTIONS
};
enum {
    CODE_OLD_BUILTIN,
    CODE_CUSTOM,
    CODE_BUILTIN = 3
};
enum {
    SIGNATURE_INPUTS,
    SIGNATURE_OUTPUTS,
    SIGNATURE_KEY,
    SIGNATURE_SUBGRAPH = 4
};
enum {
    ALIAS_NAME,
    ALIAS_TENSOR
};

#define OMITTED_TENSOR (-1) /* an optional input, such as a bias */

struct reading {
    struct tw_flat_table model, subgraph; /* the first */
    json_t *tensors;                      /* of every subgraph, the first one's first */
    size_t tensor_count;                  /* of the first */
};

/* ---- Tensors ---- */

static int64_t bytes_of(struct tw_flat_vector shape, unsigned bits)
{
    double total = bits;
    for (size_t i = 0; i < shape.count; i++) {
        total = MIN(total * (double)MAX(tw_flat_int_at(shape, i), 0), 0x1p53);
    }
    return ((int64_t)total + 7) / 8;
}

static json_t *describe_tensor(struct tw_flat_table tensor, size_t subgraph, size_t index)
{
    int64_t code = tw_flat_int(tensor, TENSOR_TYPE, 1, 0);
    const struct tw_tflite_type *type = tw__tflite_type(code);
    struct tw_flat_vector shape = tw_flat_vector(tensor, TENSOR_SHAPE, 4);
    struct tw_flat_vector signature = tw_flat_vector(tensor, TENSOR_SHAPE_SIGNATURE, 4);
    struct tw_flat_table quantization = tw_flat_table(tensor, TENSOR_QUANTIZATION);
    json_t *scales = tw_flat_floats(tw_flat_vector(quantization, QUANTIZATION_SCALE, 4));
    json_t *zeros = tw_flat_ints(tw_flat_vector(quantization, QUANTIZATION_ZERO_POINT, 8));

    /* The pair is for a whole tensor, so one that is quantised per channel has none. */
    json_t *pair = json_array_size(scales) == 1 && json_array_size(zeros) == 1
                       ? json_pack("[OO]", json_array_get(scales, 0), json_array_get(zeros, 0))
                       : json_pack("[fi]", 0.0, 0);
    json_int_t size = bytes_of(shape, type != NULL ? type->bits : 0) +
                      4 * (json_int_t)(json_array_size(scales) + json_array_size(zeros));
    json_t *dtype = type != NULL ? json_string(type->dtype) : json_sprintf("type_%" PRId64, code);
    json_t *parameters =
        json_pack("{so so sI}", "scales", scales, "zero_points", zeros, "quantized_dimension",
                  (json_int_t)tw_flat_int(quantization, QUANTIZATION_DIMENSION, 4, 0));
    return json_pack("{so sI sI so so sI so so so}", "name", tw_flat_string(tensor, TENSOR_NAME),
                     "subgraph_idx", (json_int_t)subgraph, "index", (json_int_t)index, "shape",
                     tw_flat_ints(shape), "shape_signature",
                     tw_flat_ints(signature.count > 0 ? signature : shape), "size", size, "dtype", dtype,
                     "quantization", pair, "quantization_parameters", parameters);
}

static void describe_tensors(struct reading *in, struct tw_flat_vector subgraphs)
{
    for (size_t subgraph = 0; subgraph < subgraphs.count; subgraph++) {
        struct tw_flat_vector tensors =
            tw_flat_tables(tw_flat_table_at(subgraphs, subgraph), SUBGRAPH_TENSORS);
        for (size_t i = 0; i < tensors.count && tw_flat_spend(tensors.buffer, VALUES_PER_ENTRY); i++) {
            json_array_append_new(in->tensors, describe_tensor(tw_flat_table_at(tensors, i), subgraph, i));
        }
        if (subgraph == 0) {
            in->tensor_count = json_array_size(in->tensors);
        }
    }
}

/* The tensor that an element of `indices` names; NULL if it is omitted or the index is wrong. */
static json_t *tensor_at(const struct reading *in, struct tw_flat_vector indices, size_t position)
{
    int64_t index = tw_flat_int_at(indices, position);
    if ((uint64_t)index < in->tensor_count) {
        json_t *tensor = json_array_get(in->tensors, (size_t)index);
        return tw_flat_spend(indices.buffer, json_array_size(json_object_get(tensor, "shape"))) ? tensor
                                                                                                : NULL;
    }
    if (index != OMITTED_TENSOR && !indices.buffer->too_large) {
        tw_flat_mark_damage(indices.buffer, indices.at + position * indices.width);
    }
    return NULL;
}

/* ---- Inputs and outputs ---- */

static struct tw_flat_table default_signature(const struct reading *in)
{
    struct tw_flat_vector signatures = tw_flat_tables(in->model, MODEL_SIGNATURES);
    for (size_t i = 0; i < signatures.count; i++) {
        struct tw_flat_table signature = tw_flat_table_at(signatures, i);
        json_auto_t *key = tw_flat_string(signature, SIGNATURE_KEY);
        if (strcmp(json_string_value(key), "serving_default") == 0 &&
            tw_flat_int(signature, SIGNATURE_SUBGRAPH, 4, 0) == 0) {
            return signature;
        }
    }
    return (struct tw_flat_table){in->model.buffer, 0};
}

/* The signature's name for the tensor, or else the tensor's own. */
static json_t *port_name(json_t *tensor, struct tw_flat_table signature, unsigned field)
{
    struct tw_flat_vector aliases = tw_flat_tables(signature, field);
    for (size_t i = 0; i < aliases.count; i++) {
        struct tw_flat_table alias = tw_flat_table_at(aliases, i);
        if (tw_flat_int(alias, ALIAS_TENSOR, 4, 0) == json_integer_value(json_object_get(tensor, "index"))) {
            return tw_flat_string(alias, ALIAS_NAME);
        }
    }
    return json_incref(json_object_get(tensor, "name"));
}

static json_t *describe_ports(const struct reading *in, unsigned subgraph_field, unsigned signature_field)
{
    static const char *const copied[] = {"shape", "shape_signature", "dtype", "quantization",
                                         "quantization_parameters"};
    struct tw_flat_table signature = default_signature(in);
    struct tw_flat_vector indices = tw_flat_vector(in->subgraph, subgraph_field, 4);
    json_t *ports = json_array();
    for (size_t i = 0; i < indices.count && tw_flat_spend(indices.buffer, VALUES_PER_ENTRY); i++) {
        json_t *tensor = tensor_at(in, indices, i);
        if (tensor == NULL) {
            continue;
        }
        json_t *port = json_pack("{so sO}", "name", port_name(tensor, signature, signature_field),
                                 "name_long", json_object_get(tensor, "name"));
        for (size_t key = 0; key < G_N_ELEMENTS(copied); key++) {
            json_object_set(port, copied[key], json_object_get(tensor, copied[key]));
        }
        json_array_append_new(ports, port);
    }
    return ports;
}

/* ---- Operators ---- */

static json_t *operator_name(struct tw_flat_vector codes, struct tw_flat_table op)
{
    uint64_t index = (uint64_t)tw_flat_int(op, OPERATOR_CODE, 4, 0);
    if (index >= codes.count && !op.buffer->too_large) {
        tw_flat_mark_damage(op.buffer, op.at);
    }

    /* Old models have only the first field, and it stops at 127 in new ones. */
    struct tw_flat_table entry = tw_flat_table_at(codes, index);
    int64_t old_code = tw_flat_int(entry, CODE_OLD_BUILTIN, 1, 0);
    int64_t new_code = tw_flat_int(entry, CODE_BUILTIN, 4, 0);
    int64_t code = MAX(old_code, new_code);
    if (code == TW_TFLITE_CUSTOM_OPERATOR) {
        return tw_flat_string(entry, CODE_CUSTOM);
    }
    const char *name = tw__tflite_operator_name(code);
    return name != NULL ? json_string(name) : json_sprintf("BUILTIN_%" PRId64, code);
}

struct operands {
    json_t *indices, *types, *shapes;
};

static struct operands describe_operands(const struct reading *in, struct tw_flat_table op, unsigned field)
{
    struct tw_flat_vector indices = tw_flat_vector(op, field, 4);
    struct operands operands = {tw_flat_ints(indices), json_array(), json_object()};
    for (size_t i = 0; i < indices.count; i++) {
        json_t *tensor = tensor_at(in, indices, i);
        if (tensor != NULL) {
            g_autofree char *key = g_strdup_printf("%" PRId64, tw_flat_int_at(indices, i));
            json_array_append(operands.types, json_object_get(tensor, "dtype"));
            json_object_set(operands.shapes, key, json_object_get(tensor, "shape"));
        }
    }
    return operands;
}

static json_t *describe_operators(const struct reading *in)
{
    struct tw_flat_vector codes = tw_flat_tables(in->model, MODEL_OPERATOR_CODES);
    struct tw_flat_vector operators = tw_flat_tables(in->subgraph, SUBGRAPH_OPERATORS);
    json_t *list = json_array();
    for (size_t i = 0; i < operators.count && tw_flat_spend(operators.buffer, VALUES_PER_ENTRY); i++) {
        struct tw_flat_table op = tw_flat_table_at(operators, i);
        struct operands inputs = describe_operands(in, op, OPERATOR_INPUTS);
        struct operands outputs = describe_operands(in, op, OPERATOR_OUTPUTS);
        int size;
        json_t *parameters = tw__tflite_options((uint8_t)tw_flat_int(op, OPERATOR_OPTIONS_KIND, 1, 0),
                                                tw_flat_table(op, OPERATOR_OPTIONS), &size);
        json_array_append_new(list, json_pack("{so sI so so so so so so so si}", "op_name",
                                              operator_name(codes, op), "index", (json_int_t)i, "inputs",
                                              inputs.indices, "outputs", outputs.indices, "inputs_types",
                                              inputs.types, "outputs_types", outputs.types, "inputs_shapes",
                                              inputs.shapes, "outputs_shapes", outputs.shapes, "parameters",
                                              parameters, "size", size));
    }
    return list;
}

json_t *tw_tflite_describe(const char *name, GBytes *file, struct tw_error *err)
{
    struct tw_flatbuffer buffer = {.budget = MAX_VALUES};
    buffer.bytes = g_bytes_get_data(file, &buffer.size);
    if (buffer.size < 8 || memcmp(buffer.bytes + 4, "TFL3", 4) != 0) {
        tw_fail(err, TW_ERR_CORRUPT,
                "%s: is not a TFLite model, which has TFL3 at byte 4; give the .tflite file", name);
        return NULL;
    }
    struct reading in = {.model = tw_flat_root(&buffer), .tensors = json_array()};
    struct tw_flat_vector subgraphs = tw_flat_tables(in.model, MODEL_SUBGRAPHS);
    in.subgraph = tw_flat_table_at(subgraphs, 0);
    describe_tensors(&in, subgraphs);

    json_auto_t *description = json_object();
    json_object_set_new(description, "inputs", describe_ports(&in, SUBGRAPH_INPUTS, SIGNATURE_INPUTS));
    json_object_set_new(description, "outputs", describe_ports(&in, SUBGRAPH_OUTPUTS, SIGNATURE_OUTPUTS));
    json_object_set_new(description, "tensors", in.tensors);
    json_object_set_new(description, "ops", describe_operators(&in));

    if (buffer.damaged) {
        tw_fail(err, TW_ERR_CORRUPT, "%s: byte %zu: the model is damaged or cut short", name,
                buffer.damage_offset);
    } else if (buffer.too_large) {
        tw_fail(err, TW_ERR_UNSUPPORTED, "%s: its description has more values than the limit of %d", name,
                MAX_VALUES);
    } else if (subgraphs.count == 0) {
        tw_fail(err, TW_ERR_CORRUPT, "%s: the model has no subgraph", name);
    } else {
        return json_incref(description);
    }
    return NULL;
}
