#include "symbols/ml/tflite_options.h"

#include <glib.h>
#include <math.h>

#include "symbols/ml/tflite_names.h"

enum type {
    INT,
    UINT,
    LONG,
    FLOAT,
    BOOL,
    PADDING,
    ACTIVATION,
    WEIGHTS,
    KERNEL,
    MIRROR,
    TENSOR_TYPE,
    INTS,
    FLOATS,
    TEXT
};

/* Zephelin calls everything that is not a plain number INT8, lists and strings too. */
static const struct {
    const char *name;
    int bytes;
    const char *labels[6];
} types[] = {
    [INT] = {"INT32", 4, {NULL}},
    [UINT] = {"UINT32", 4, {NULL}},
    [LONG] = {"INT64", 8, {NULL}},
    [FLOAT] = {"FLOAT32", 4, {NULL}},
    [BOOL] = {"INT8", 1, {NULL}},
    [PADDING] = {"INT8", 1, {"SAME", "VALID"}},
    [ACTIVATION] = {"INT8", 1, {"NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"}},
    [WEIGHTS] = {"INT8", 1, {"DEFAULT", "SHUFFLED4x16INT8"}},
    [KERNEL] = {"INT8", 1, {"FULL", "BASIC"}},
    [MIRROR] = {"INT8", 1, {"REFLECT", "SYMMETRIC"}},
    [TENSOR_TYPE] = {"INT8", 1, {NULL}},
    [INTS] = {"INT8", 1, {NULL}},
    [FLOATS] = {"INT8", 1, {NULL}},
    [TEXT] = {"INT8", 1, {NULL}},
};

struct option {
    const char *name;
    uint8_t type;
    uint8_t fallback;
};

#define MAX_OPTIONS 8

/* clang-format off */
#define O(name, type) {#name, type, 0}
#define O_DEFAULT_1(name, type) {#name, type, 1}
#define WINDOW O(padding, PADDING), O(stride_w, INT), O(stride_h, INT)
#define DILATION O_DEFAULT_1(dilation_w_factor, INT), O_DEFAULT_1(dilation_h_factor, INT)
#define FUSED O(fused_activation_function, ACTIVATION)
#define ASYMMETRIC O(asymmetric_quantize_inputs, BOOL)
#define BIAS_TYPE O(quantized_bias_type, TENSOR_TYPE)
#define CLIPS O(cell_clip, FLOAT), O(proj_clip, FLOAT)

/* By member of the union; an option's place is the number of its field. */
static const struct option kinds[][MAX_OPTIONS] = {
    /* Conv2D */            [1] = {WINDOW, FUSED, DILATION, BIAS_TYPE},
    /* DepthwiseConv2D */   [2] = {WINDOW, O(depth_multiplier, INT), FUSED, DILATION},
    /* Pool2D */            [5] = {WINDOW, O(filter_width, INT), O(filter_height, INT), FUSED},
    /* SVDF */              [6] = {O(rank, INT), FUSED, ASYMMETRIC},
    /* RNN */               [7] = {FUSED, ASYMMETRIC},
    /* FullyConnected */    [8] = {FUSED, O(weights_format, WEIGHTS), O(keep_num_dims, BOOL), ASYMMETRIC, BIAS_TYPE},
    /* Softmax */           [9] = {O(beta, FLOAT)},
    /* Concatenation */    [10] = {O(axis, INT), FUSED},
    /* Add */              [11] = {FUSED, O_DEFAULT_1(pot_scale_int16, BOOL)},
    /* L2Norm */           [12] = {FUSED},
    /* LocalResponseNorm */[13] = {O(radius, INT), O(bias, FLOAT), O(alpha, FLOAT), O(beta, FLOAT)},
    /* LSTM */             [14] = {FUSED, CLIPS, O(kernel_type, KERNEL), ASYMMETRIC},
    /* ResizeBilinear */   [15] = {[2] = O(align_corners, BOOL), O(half_pixel_centers, BOOL)},
    /* Call */             [16] = {O(subgraph, UINT)},
    /* Reshape */          [17] = {O(new_shape, INTS)},
    /* SpaceToDepth */     [19] = {O(block_size, INT)},
    /* Mul */              [21] = {FUSED},
    /* Gather */           [23] = {O(axis, INT), O(batch_dims, INT)},
    /* Reducer */          [27] = {O(keep_dims, BOOL)},
    /* Sub */              [28] = {FUSED, O_DEFAULT_1(pot_scale_int16, BOOL)},
    /* Div */              [29] = {FUSED},
    /* Squeeze */          [30] = {O(squeeze_dims, INTS)},
    /* SequenceRNN */      [31] = {O(time_major, BOOL), FUSED, ASYMMETRIC},
    /* StridedSlice */     [32] = {O(begin_mask, INT), O(end_mask, INT), O(ellipsis_mask, INT),
                                   O(new_axis_mask, INT), O(shrink_axis_mask, INT), O(offset, BOOL)},
    /* Split */            [35] = {O(num_splits, INT)},
    /* Cast */             [37] = {O(in_data_type, TENSOR_TYPE), O(out_data_type, TENSOR_TYPE)},
    /* ArgMax */           [40] = {O(output_type, TENSOR_TYPE)},
    /* TransposeConv */    [49] = {WINDOW, FUSED, BIAS_TYPE},
    /* Shape */            [55] = {O(out_type, TENSOR_TYPE)},
    /* ArgMin */           [57] = {O(output_type, TENSOR_TYPE)},
    /* FakeQuant */        [58] = {O(min, FLOAT), O(max, FLOAT), O(num_bits, INT), O(narrow_range, BOOL)},
    /* Pack */             [59] = {O(values_count, INT), O(axis, INT)},
    /* OneHot */           [61] = {O(axis, INT)},
    /* Unpack */           [64] = {O(num, INT), O(axis, INT)},
    /* SequenceLSTM */     [71] = {FUSED, CLIPS, O(time_major, BOOL), ASYMMETRIC,
                                   O(diagonal_recurrent_tensors, BOOL)},
    /* ResizeNearest */    [74] = {O(align_corners, BOOL), O(half_pixel_centers, BOOL)},
    /* LeakyRelu */        [75] = {O(alpha, FLOAT)},
    /* MirrorPad */        [77] = {O(mode, MIRROR)},
    /* SplitV */           [79] = {O(num_splits, INT)},
    /* ReverseSequence */  [87] = {O(seq_dim, INT), O(batch_dim, INT)},
    /* If */               [92] = {O(then_subgraph_index, INT), O(else_subgraph_index, INT)},
    /* While */            [93] = {O(cond_subgraph_index, INT), O(body_subgraph_index, INT)},
    /* DepthToSpace */     [94] = {O(block_size, INT)},
    /* BatchMatMul */     [101] = {O(adj_x, BOOL), O(adj_y, BOOL), ASYMMETRIC},
    /* Cumsum */          [102] = {O(exclusive, BOOL), O(reverse, BOOL)},
    /* CallOnce */        [103] = {O(init_subgraph_index, INT)},
    /* Conv3D */          [106] = {O(padding, PADDING), O(stride_d, INT), O(stride_w, INT), O(stride_h, INT), FUSED,
                                   O_DEFAULT_1(dilation_d_factor, INT), DILATION},
    /* VarHandle */       [111] = {O(container, TEXT), O(shared_name, TEXT)},
    /* Random */          [114] = {O(seed, LONG), O(seed2, LONG)},
    /* Bucketize */       [115] = {O(boundaries, FLOATS)},
    /* Gelu */            [116] = {O(approximate, BOOL)},
};
/* clang-format on */

/* The decimal that was written in the model's source, such as 0.2, and not the float nearest to it. */
static json_t *short_decimal(float value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double rounded = g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.6g", value), NULL);
    return isfinite(value) ? json_real((float)rounded == value ? rounded : value) : json_null();
}

static json_t *scalar(enum type type, int64_t number)
{
    const char *label = (uint64_t)number < G_N_ELEMENTS(types->labels) ? types[type].labels[number] : NULL;
    if (type == TENSOR_TYPE && tw__tflite_type(number) != NULL) {
        label = tw__tflite_type(number)->name;
    }
    if (label != NULL) {
        return json_string(label);
    }
    if (type == FLOAT) {
        return short_decimal(tw_flat_float(number));
    }
    return type == BOOL ? json_boolean(number) : json_integer(type == UINT ? (uint32_t)number : number);
}

/* NULL if the option has its default. */
static json_t *value_of(const struct option *option, struct tw_flat_table table, unsigned field)
{
    if (option->type < INTS) {
        int64_t number = tw_flat_int(table, field, (size_t)types[option->type].bytes, option->fallback);
        return number != option->fallback ? scalar(option->type, number) : NULL;
    }
    if (tw_flat_table(table, field).at == 0) {
        return NULL;
    }
    if (option->type == TEXT) {
        return tw_flat_string(table, field);
    }
    struct tw_flat_vector list = tw_flat_vector(table, field, 4);
    return option->type == INTS ? tw_flat_ints(list) : tw_flat_floats(list);
}

json_t *tw__tflite_options(unsigned kind, struct tw_flat_table options, int *size)
{
    json_t *result = json_object();
    *size = 0;
    for (unsigned field = 0; kind < G_N_ELEMENTS(kinds) && field < MAX_OPTIONS; field++) {
        const struct option *option = &kinds[kind][field];
        json_t *value = option->name != NULL ? value_of(option, options, field) : NULL;
        if (value != NULL) {
            json_object_set_new(result, option->name,
                                json_pack("{so ss}", "value", value, "type", types[option->type].name));
            *size += types[option->type].bytes;
        }
    }
    return result;
}
