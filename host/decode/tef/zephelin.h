/* What Zephelin adds to TEF: samples of memory, load and temperature, and descriptions of models. They become
 * the same counters and documents as they do from its CTF (decode/zephyr/gauges.h). */
#pragma once

#include "decode/decoder.h"
#include "decode/tef/item.h"
#include "decode/tef/parser.h"
#include "decode/tef/rows.h"

enum tw_tef_gauge {
    TW_TEF_NO_GAUGE,
    TW_TEF_MEMORY,
    TW_TEF_CPU_LOAD,
    TW_TEF_DIE_TEMP,
    TW_TEF_ARENA, /* plus the number of the model */
};

/* NULL if a model or an ELF that the setup names cannot be read. */
struct tw_tef_zephelin *tw_tef_zephelin_new(struct tw_tef_job *job, struct tw_tef_rows *rows,
                                            const struct tw_decoder_setup *setup, struct tw_error *err);
void tw_tef_zephelin_free(struct tw_tef_zephelin *zephelin);

/* What a metadata event of this name samples. */
enum tw_tef_gauge tw_tef_gauge_of_metadata(const char *name);

/* What a span's begin or end samples, besides. */
uint32_t tw_tef_gauge_of_span(const char *name, struct tw_value_reader args);

/* Take in a metadata event that is no sample. False if it is not Zephelin's. */
bool tw_tef_zephelin_describe(struct tw_tef_zephelin *zephelin, const struct tw_tef_event *event);

/* Once the job has its run: each TW_TEF_GAUGE in time order, and then the end. */
void tw_tef_zephelin_sample(struct tw_tef_zephelin *zephelin, const struct tw_tef_item *item);
void tw_tef_zephelin_finish(struct tw_tef_zephelin *zephelin);
