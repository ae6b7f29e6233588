/* Zephelin's samples of memory, CPU load and die temperature, as counter tracks. The CTF mapper and the TEF
 * importer both put them through here, so the viewer's panels find the same tracks in either.
 *
 * Zones need no help: they keep Zephelin's TEF names (SCOPE::x, INFERENCE::MODEL<n> or zpl_inference,
 * MODEL<n>::<layer>) and its fields as named arguments (model_id, op_idx, subgraph_idx, tag). */
#pragma once

#include <stdbool.h>

#include "model/sink.h"

/* The names of the counters' sites, by which a query knows a gauge. The first argument is the value. */
#define TW_GAUGE_MEMORY "MEMORY::"     /* and the region's kind; used, size, address, thread */
#define TW_GAUGE_ARENA "MEMORY::ARENA" /* used, tail */
#define TW_GAUGE_CPU_LOAD "CPU_LOAD"   /* percent */
#define TW_GAUGE_DIE_TEMP "DIE_TEMP"   /* celsius */

struct tw_gauges;

/* For one run. Each sample goes to the sink at once; give them in time order. */
struct tw_gauges *tw_gauges_new(struct tw_sink *sink, tw_id run);
void tw_gauges_free(struct tw_gauges *gauges);

/* A zpl_memory event, or MEMORY in TEF. */
struct tw_memory_sample {
    const char *region; /* STACK, HEAP, K_HEAP or MEM_SLAB, without ZPL_ */
    uint64_t address, used, unused;
    uint64_t thread; /* for_thread_id; 0 if none */
};

/* True if the region is new, or larger than it was. */
bool tw_gauges_memory(struct tw_gauges *gauges, uint64_t time, const struct tw_memory_sample *sample);

/* `arena_used_bytes` and `arena_tail_usage` at either end of a TFLite Micro layer. `model` is the <n> of the
 * layer's name, and 0 if it has none. A sample that repeats the last one is passed over. */
void tw_gauges_arena(struct tw_gauges *gauges, uint64_t time, uint32_t model, uint64_t used, uint64_t tail);

/* A gap has ended the counters' lines, so the next sample of an arena is kept even if it repeats. */
void tw_gauges_gap(struct tw_gauges *gauges);

/* `cpu` is 0 if the event has none. */
void tw_gauges_cpu_load(struct tw_gauges *gauges, uint64_t time, uint32_t cpu, double per_mille);

/* One element of `die_temp`. NaN, an unreadable sensor, is passed over. */
void tw_gauges_die_temp(struct tw_gauges *gauges, uint64_t time, uint32_t sensor, double celsius);

/* A region's track is named after its thread, else its symbol, else its address. Either name may be given
 * before or after the samples. */
void tw_gauges_name_thread(struct tw_gauges *gauges, uint64_t thread, const char *name);
void tw_gauges_name_address(struct tw_gauges *gauges, uint64_t address, const char *symbol);
