#include "symbols/numbering.h"

#include <string.h>

/* TVM names a model's functions tvmgen_MODULE_fused_OPERATORS, so up to here all of them agree. */
#define END_OF_MODULE "_fused"

struct tflm_model {
    uint64_t id;
    int number;
};

struct tvm_model {
    char *key;
    int number;
};

struct tw_numbering {
    const struct tw_build *build;
    int reserved; /* the numbers below this are for TFLite models */
    int next;     /* the first free number that is not reserved */
    GArray *tflm, *tvm;
};

struct tw_numbering *tw_numbering_new(const struct tw_build *build, size_t tflm_models)
{
    struct tw_numbering *numbering = g_new(struct tw_numbering, 1);
    int reserved = (int)MIN(tflm_models, TW_MAX_MODELS);
    *numbering =
        (struct tw_numbering){build, reserved, reserved, g_array_new(FALSE, FALSE, sizeof(struct tflm_model)),
                              g_array_new(FALSE, FALSE, sizeof(struct tvm_model))};
    return numbering;
}

void tw_numbering_free(struct tw_numbering *numbering)
{
    for (guint i = 0; i < numbering->tvm->len; i++) {
        g_free(g_array_index(numbering->tvm, struct tvm_model, i).key);
    }
    g_array_unref(numbering->tflm);
    g_array_unref(numbering->tvm);
    g_free(numbering);
}

int tw_numbering_tflm(struct tw_numbering *numbering, uint64_t model_id)
{
    GArray *known = numbering->tflm;
    guint at = 0;
    while (at < known->len && g_array_index(known, struct tflm_model, at).id != model_id) {
        at++;
    }
    bool is_reserved = (int)at < numbering->reserved;
    if (model_id == 0 || (at == known->len && !is_reserved && numbering->next == TW_MAX_MODELS)) {
        return TW_NO_MODEL_NUMBER;
    }
    if (at == known->len) {
        struct tflm_model model = {model_id, is_reserved ? (int)at : numbering->next++};
        g_array_append_val(known, model);
    }
    return at == 0 && numbering->reserved < 2 ? TW_NO_MODEL_NUMBER
                                              : g_array_index(known, struct tflm_model, at).number;
}

/* How much of a function's name, or of a prefix of one, tells its model. */
static size_t key_size(const char *name, size_t size)
{
    const char *end = g_strstr_len(name, (gssize)size, END_OF_MODULE);
    return end != NULL ? (size_t)(end - name) + strlen(END_OF_MODULE) : size;
}

static bool extends(const char *name, size_t size, const char *prefix, size_t prefix_size)
{
    return prefix_size <= size && memcmp(name, prefix, prefix_size) == 0;
}

/* A graph lists all its functions, so it knows better than one tag what they have in common. */
static size_t key_size_by_graphs(const struct tw_build *build, const char *key, size_t size)
{
    size_t count;
    const struct tw_model *models = tw_build_models(build, &count);
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        const char *prefix = models[i].tvm_prefix;
        size_t prefix_size = prefix != NULL ? key_size(prefix, strlen(prefix)) : 0;
        if (prefix_size > longest && extends(key, size, prefix, prefix_size)) {
            longest = prefix_size;
        }
    }
    return longest > 0 ? longest : size;
}

static int find_tvm(const struct tw_numbering *numbering, const char *key, size_t size, bool exactly)
{
    int number = TW_NO_MODEL_NUMBER;
    size_t longest = 0;
    for (guint i = 0; i < numbering->tvm->len; i++) {
        const struct tvm_model *model = &g_array_index(numbering->tvm, struct tvm_model, i);
        size_t known_size = strlen(model->key);
        if (known_size > longest && extends(key, size, model->key, known_size) &&
            (!exactly || known_size == size)) {
            number = model->number;
            longest = known_size;
        }
    }
    return number;
}

int tw_numbering_tvm(struct tw_numbering *numbering, const char *tags, size_t size)
{
    if (size == 0) {
        return TW_NO_MODEL_NUMBER;
    }
    size = key_size_by_graphs(numbering->build, tags, key_size(tags, size));
    size_t mark = strlen(END_OF_MODULE);
    bool names_module = size >= mark && memcmp(tags + size - mark, END_OF_MODULE, mark) == 0;
    int number = find_tvm(numbering, tags, size, names_module);
    if (number == TW_NO_MODEL_NUMBER && numbering->next < TW_MAX_MODELS) {
        struct tvm_model model = {g_strndup(tags, size), numbering->next++};
        g_array_append_val(numbering->tvm, model);
        number = model.number;
    }
    return number;
}

json_t *tw_numbering_models(const struct tw_numbering *numbering)
{
    size_t count;
    const struct tw_model *models = tw_build_models(numbering->build, &count);
    json_t *list = json_array();
    while (count-- > 0) {
        json_t *description = json_copy(models[count].description);
        const char *prefix = models[count].tvm_prefix;
        int number = prefix != NULL ? find_tvm(numbering, prefix, key_size(prefix, strlen(prefix)), true)
                                    : TW_NO_MODEL_NUMBER;
        if (number != TW_NO_MODEL_NUMBER) {
            json_object_set_new(description, "id", json_integer(number));
        }
        json_array_append_new(list, description);
    }
    return list;
}
