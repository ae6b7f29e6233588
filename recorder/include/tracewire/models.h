/* Inferences and their layers, for the viewer's model panels. Each is a zone, so all that tracewire.h says of
 * those holds. They need no RTOS. tflm.h makes these calls for TFLite Micro. */
#ifndef TRACEWIRE_MODELS_H
#define TRACEWIRE_MODELS_H

#include "tracewire.h"

/* Time the rest of the block, under the name that Zephelin gives to its scopes. */
#define TW_SCOPE(name) TW_ZONE("SCOPE::" name)

#if TW_ENABLED && TW__ON_TARGET

TW__INLINE void tw__model_begin(enum tw_wire_model what, const void *model, uint32_t index, const char *name)
{
    uint32_t words[TW_WIRE_MAX_WORDS];
    words[0] = (uint32_t)(uintptr_t)model;
    words[1] = index;
    uint32_t *end = tw__put_text(words + 2, name, sizeof words - 2 * sizeof *words - 1);
    tw__record(TW__HEADER(TW_TAG_MODEL, end - words, what), words);
}

/* `model` is what tflite::GetModel() returned, by which the host finds the model's description. */
TW__INLINE void tw_tflm_inference_begin(const void *model)
{
    tw__record1(TW__HEADER(TW_TAG_MODEL, 1, TW_MODEL_TFLM_INFERENCE), (uint32_t)(uintptr_t)model);
}

/* `name` is the operator's, such as "CONV_2D". It is copied. */
TW__INLINE void tw_tflm_layer_begin(const void *model, uint16_t subgraph, uint16_t index, const char *name)
{
    tw__model_begin(TW_MODEL_TFLM_LAYER, model, (uint32_t)subgraph << 16 | index, name);
}

/* Plot how much of the model's arena is in use. `tail` is the persistent part of that, or 0. */
TW__INLINE void tw_tflm_arena(const void *model, size_t used, size_t tail)
{
    const uint32_t words[] = {(uint32_t)(uintptr_t)model, (uint32_t)used, (uint32_t)tail};
    tw__record(TW__HEADER(TW_TAG_MODEL, 3, TW_MODEL_ARENA), words);
}

/* TVM's modules are told apart by their functions, `tvmgen_MODULE_fused_...`: pass any, or
 * "tvmgen_MODULE_fused". */
TW__INLINE void tw_tvm_inference_begin(const char *function)
{
    tw__model_begin(TW_MODEL_TVM_INFERENCE, NULL, 0, function);
}

/* `index` is the node's in the graph, and `function` its `func_name`, which is copied. */
TW__INLINE void tw_tvm_layer_begin(uint32_t index, const char *function)
{
    tw__model_begin(TW_MODEL_TVM_LAYER, NULL, index, function);
}

/* End the innermost layer or inference. */
TW__INLINE void tw_model_end(void)
{
    tw__record0(TW__ZONE_END_HEADER);
}

#else

#define tw_tflm_inference_begin(model) ((void)sizeof(model))
#define tw_tflm_layer_begin(model, subgraph, index, name) \
    ((void)sizeof(model), (void)sizeof(subgraph), (void)sizeof(index), (void)sizeof(name))
#define tw_tflm_arena(model, used, tail) ((void)sizeof(model), (void)sizeof(used), (void)sizeof(tail))
#define tw_tvm_inference_begin(function) ((void)sizeof(function))
#define tw_tvm_layer_begin(index, function) ((void)sizeof(index), (void)sizeof(function))
#define tw_model_end() ((void)0)

#endif
#endif
