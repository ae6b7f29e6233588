#include "export/zephelin/inferences.h"

#include "export/json_text.h"
#include "export/zephelin/threads.h"
#include "symbols/numbering.h"

#define MAX_HELD_EVENTS 65536
#define MIN_FORGOTTEN 4096 /* written events, before the queue is moved up */
#define MAX_HELD_BYTES (8u << 20)
#define STILL_OPEN UINT64_MAX
#define NOT_HELD SIZE_MAX

/* The latest one of a thread. It outlasts its end, as delayed layers come after that. */
struct inference {
    int64_t tid;
    uint64_t begin_ns, end_ns;
    uint64_t gaps_before;
    int model;
    bool waiting;      /* for its first layer */
    size_t held_at[2]; /* the places of its B and its E in the queue, while it waits */
};

struct held {
    struct tw_ctf_event event;
    size_t values_at;
    struct tw_tef_place place;
    struct inference *awaited; /* NULL once its number is settled */
};

struct tw_tef_inferences {
    const struct tw_tef_rules *rules;
    struct tw_tef_writer *writer;
    struct tw_numbering *numbering;
    bool numbers_tflm;
    GHashTable *by_tid;
    struct inference *recent;
    uint64_t gaps;

    GArray *queue;
    size_t head; /* those before it are written */
    GByteArray *values;
    struct tw_tef_fields fields; /* of a held event */
};

struct tw_tef_inferences *tw__tef_inferences_new(const struct tw_tef_rules *rules,
                                                 struct tw_tef_writer *writer)
{
    const struct tw_zephelin_setup *setup = writer->setup;
    size_t tflm_models = setup->tflm_models > 0 ? setup->tflm_models : tw_build_tflm_file_count(setup->build);
    struct tw_tef_inferences *self = g_new(struct tw_tef_inferences, 1);
    *self = (struct tw_tef_inferences){
        .rules = rules,
        .writer = writer,
        .numbering = tw_numbering_new(setup->build, tflm_models),
        .numbers_tflm = tflm_models > 1,
        .by_tid = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .queue = g_array_new(FALSE, FALSE, sizeof(struct held)),
        .values = g_byte_array_sized_new(1024),
        .fields.at = g_new(struct tw_tef_field, rules->max_fields),
    };
    return self;
}

void tw__tef_inferences_free(struct tw_tef_inferences *inferences)
{
    tw_numbering_free(inferences->numbering);
    g_hash_table_unref(inferences->by_tid);
    g_array_unref(inferences->queue);
    g_byte_array_unref(inferences->values);
    g_free(inferences->fields.at);
    g_free(inferences);
}

/* ---- The queue ---- */

static struct held *held_at(const struct tw_tef_inferences *self, size_t index)
{
    return &g_array_index(self->queue, struct held, index);
}

static void settle(struct tw_tef_inferences *self, struct inference *inference, int model)
{
    for (size_t i = 0; inference->waiting && i < G_N_ELEMENTS(inference->held_at); i++) {
        if (inference->held_at[i] != NOT_HELD) {
            held_at(self, inference->held_at[i])->place.model = model;
            held_at(self, inference->held_at[i])->awaited = NULL;
        }
    }
    inference->waiting = false;
    inference->model = model;
}

static void drain(struct tw_tef_inferences *self, bool all)
{
    for (; self->head < self->queue->len; self->head++) {
        struct held *held = held_at(self, self->head);
        if (held->awaited != NULL && !all) {
            return;
        }
        if (held->awaited != NULL) {
            settle(self, held->awaited, TW_NO_MODEL_NUMBER);
        }
        held->event.values = self->values->data + held->values_at;
        tw__tef_fields_read(&self->fields, self->rules, &held->event);
        tw__tef_write(self->writer, &self->fields, &held->place);
    }
    self->head = 0;
    g_array_set_size(self->queue, 0);
    g_byte_array_set_size(self->values, 0);
}

/* While the inferences of two threads overlap, the queue is never empty. */
static void forget_written(struct tw_tef_inferences *self)
{
    size_t count = self->head;
    size_t bytes = held_at(self, count)->values_at;
    g_array_remove_range(self->queue, 0, (guint)count);
    g_byte_array_remove_range(self->values, 0, (guint)bytes);
    self->head = 0;
    for (size_t i = 0; i < self->queue->len; i++) {
        struct held *held = held_at(self, i);
        held->values_at -= bytes;
        if (held->awaited != NULL) {
            held->awaited->held_at[held->awaited->held_at[0] == i + count ? 0 : 1] = i;
        }
    }
}

static void hold(struct tw_tef_inferences *self, const struct tw_ctf_event *event,
                 const struct tw_tef_place *place, struct inference *awaited)
{
    struct held held = {*event, self->values->len, *place, awaited};
    g_array_append_val(self->queue, held);
    g_byte_array_append(self->values, event->values, event->values_size);
    drain(self, self->queue->len - self->head >= MAX_HELD_EVENTS ||
                    self->values->len - held_at(self, self->head)->values_at >= MAX_HELD_BYTES);
    if (self->head >= MIN_FORGOTTEN ||
        (self->head > 0 && held_at(self, self->head)->values_at >= MAX_HELD_BYTES)) {
        forget_written(self);
    }
}

/* ---- Numbers ---- */

static struct inference *latest_of(struct tw_tef_inferences *self, int64_t tid)
{
    if (self->recent == NULL || self->recent->tid != tid) {
        self->recent = g_hash_table_lookup(self->by_tid, &tid);
    }
    return self->recent;
}

static int tflm_number(struct tw_tef_inferences *self, uint64_t model_id)
{
    return self->numbers_tflm ? tw_numbering_tflm(self->numbering, model_id) : TW_NO_MODEL_NUMBER;
}

/* These two return the inference if the event must wait for its number. */
static struct inference *begin(struct tw_tef_inferences *self, uint64_t model_id, struct tw_tef_place *place)
{
    place->model = tflm_number(self, model_id);
    struct inference *inference = latest_of(self, place->tid);
    if (inference != NULL) {
        settle(self, inference, TW_NO_MODEL_NUMBER);
    } else if (g_hash_table_size(self->by_tid) < TW_TEF_MAX_THREADS) {
        inference = g_new(struct inference, 1);
        inference->tid = place->tid;
        g_hash_table_add(self->by_tid, inference);
    } else {
        return NULL;
    }
    *inference = (struct inference){.tid = place->tid,
                                    .begin_ns = place->time_ns,
                                    .end_ns = STILL_OPEN,
                                    .gaps_before = self->gaps,
                                    .model = place->model,
                                    .waiting = model_id == 0,
                                    .held_at = {self->queue->len, NOT_HELD}};
    return inference->waiting ? inference : NULL;
}

static struct inference *end(struct tw_tef_inferences *self, uint64_t model_id, struct tw_tef_place *place)
{
    place->model = tflm_number(self, model_id);
    struct inference *inference = latest_of(self, place->tid);
    if (inference == NULL || inference->end_ns != STILL_OPEN) {
        return NULL;
    }
    inference->end_ns = place->time_ns;
    if (model_id != 0) {
        return NULL;
    }
    place->model = inference->model;
    inference->held_at[1] = self->queue->len;
    return inference->waiting ? inference : NULL;
}

static int layer_number(struct tw_tef_inferences *self, const struct tw_tef_fields *fields,
                        const struct tw_tef_place *place)
{
    struct inference *inference = latest_of(self, place->tid);
    bool inside = inference != NULL && inference->gaps_before == self->gaps &&
                  place->time_ns >= inference->begin_ns && place->time_ns <= inference->end_ns;
    if (inside && inference->model != TW_NO_MODEL_NUMBER) {
        return inference->model;
    }
    struct tw_value tag = tw__tef_text(fields);
    if (tag.size == strlen(TW_TVM_NO_OPERATION) && memcmp(tag.data, TW_TVM_NO_OPERATION, tag.size) == 0) {
        return TW_NO_MODEL_NUMBER;
    }
    int model = fields->rule->role == TW_TEF_TVM_LAYER ? tw_numbering_tvm(self->numbering, tag.data, tag.size)
                                                       : TW_NO_MODEL_NUMBER;
    if (inside && inference->waiting) {
        settle(self, inference, model);
    }
    return model;
}

void tw__tef_inferences_pass(struct tw_tef_inferences *inferences, const struct tw_ctf_event *event,
                             const struct tw_tef_fields *fields, struct tw_tef_place place)
{
    const struct tw_tef_rule *rule = fields->rule;
    struct inference *awaited = NULL;
    if (rule->role == TW_TEF_INFERENCE) {
        awaited =
            (rule->phase == 'B' ? begin : end)(inferences, tw__tef_number(fields, TW_SLOT_MODEL), &place);
    } else if (rule->role == TW_TEF_TFLM_LAYER || rule->role == TW_TEF_TVM_LAYER) {
        place.model = layer_number(inferences, fields, &place);
    }
    if (awaited != NULL || inferences->queue->len > 0) {
        hold(inferences, event, &place, awaited);
    } else {
        tw__tef_write(inferences->writer, fields, &place);
    }
}

bool tw__tef_inferences_is_holding(const struct tw_tef_inferences *inferences)
{
    return inferences->queue->len > 0;
}

void tw__tef_inferences_flush(struct tw_tef_inferences *inferences)
{
    drain(inferences, true);
}

void tw__tef_inferences_gap(struct tw_tef_inferences *inferences)
{
    drain(inferences, true);
    inferences->gaps++;
}

json_t *tw__tef_inferences_models(const struct tw_tef_inferences *inferences)
{
    return tw_numbering_models(inferences->numbering);
}
