#include "decode/tef/import.h"

#include "decode/tef/exported.h"
#include "decode/tef/flow_ids.h"
#include "decode/tef/lanes.h"
#include "decode/tef/pairs.h"

#define NS_PER_SECOND 1000000000

bool tw_tef_import_init(struct tw_tef_import *import, const struct tw_decoder_setup *setup,
                        size_t sort_memory, struct tw_error *err)
{
    *import = (struct tw_tef_import){.sort_memory = sort_memory, .first_ns = INT64_MAX, .last_ns = INT64_MIN};
    tw_tef_job_init(&import->job, setup->source, setup->sink);
    import->labels = tw_tef_labels_new(&import->job);
    import->rows = tw_tef_rows_new(&import->job);
    import->edges = tw_sorter_new(import->job.source, sort_memory, &import->job.error);
    import->flows = tw_sorter_new(import->job.source, sort_memory, &import->job.error);
    import->others = tw_sorter_new(import->job.source, sort_memory, &import->job.error);
    import->key = g_string_new(NULL);
    import->args = g_byte_array_new();
    import->zephelin = tw_tef_zephelin_new(&import->job, import->rows, setup, err);
    return import->zephelin != NULL;
}

void tw_tef_import_clear(struct tw_tef_import *import)
{
    g_clear_pointer(&import->zephelin, tw_tef_zephelin_free);
    g_clear_pointer(&import->edges, tw_sorter_free);
    g_clear_pointer(&import->flows, tw_sorter_free);
    tw_sorter_free(import->others);
    tw_tef_rows_free(import->rows);
    tw_tef_labels_free(import->labels);
    g_byte_array_unref(import->args);
    g_string_free(import->key, true);
    g_free(import->category);
    tw_tef_job_clear(&import->job);
}

/* Ticks are the file's nanoseconds. They cannot be negative, so a trace that starts before 0 is shifted, and
 * a clock point shifts it back. */
static void start_run(struct tw_tef_import *import)
{
    struct tw_tef_job *job = &import->job;
    job->origin_ns = MIN(import->first_ns, 0);
    job->last_ns = import->last_ns;
    uint64_t rate = job->restored_rate != 0 ? job->restored_rate : NS_PER_SECOND;
    job->run = job->sink->run(
        job->sink, &(struct tw_run){job->source, "tef", "", rate, tw_tef_tick(job, import->first_ns)});
    if (job->origin_ns != 0) {
        job->sink->clock(job->sink, job->run, &(struct tw_clock_point){.ns = job->origin_ns});
    }
}

/* Pairs that start together keep the order of the file, which tells how they nest; other spans have only
 * their length to tell it. A pair without length has nothing in it, but may be in a span that ends here. */
static bool comes_first(const struct tw_tef_item *pair, const struct tw_tef_item *other)
{
    if (pair->row != other->row) {
        return pair->row < other->row;
    }
    if (pair->start != other->start) {
        return pair->start < other->start;
    }
    if (pair->end == other->end && pair->end != pair->start) {
        return pair->offset < other->offset;
    }
    return pair->end > other->end || pair->end == pair->start;
}

static void lay_out(struct tw_tef_import *import, struct tw_sorter *pairs)
{
    struct tw_tef_lanes *lanes = tw_tef_lanes_new(&import->job, import->labels, import->rows);
    struct tw_tef_item pair;
    struct tw_tef_item other;
    bool has_pair = tw_tef_item_next(pairs, &pair);
    bool has_other = tw_tef_item_next(import->others, &other);
    while (has_pair || has_other) {
        if (has_pair && (!has_other || comes_first(&pair, &other))) {
            tw_tef_lanes_add(lanes, &pair);
            has_pair = tw_tef_item_next(pairs, &pair);
            continue;
        }
        if (other.kind == TW_TEF_GAUGE) {
            tw_tef_zephelin_sample(import->zephelin, &other);
        } else if (other.span_kind == TW_SPAN_GAP) {
            tw_tef_exported_gap(&import->job, &other);
        } else {
            tw_tef_lanes_add(lanes, &other);
        }
        has_other = tw_tef_item_next(import->others, &other);
    }
    tw_tef_lanes_finish(lanes);
}

void tw_tef_import_finish(struct tw_tef_import *import, uint64_t input_bytes)
{
    struct tw_tef_job *job = &import->job;
    if (import->first_ns > import->last_ns) {
        g_autofree char *cause = tw_tef_gravest_remark(job);
        tw_fail(&job->error, TW_ERR_CORRUPT, "%s: holds no event with a \"ph\" and a \"ts\"%s%s", job->source,
                cause != NULL ? "; " : "", cause != NULL ? cause : "");
        return;
    }
    start_run(import);
    tw_tef_rows_define(import->rows);
    tw_tef_flows_resolve(job, import->flows, import->others);
    g_clear_pointer(&import->flows, tw_sorter_free);

    struct tw_sorter *pairs = tw_sorter_new(job->source, import->sort_memory, &job->error);
    tw_tef_pair(job, import->edges, pairs);
    g_clear_pointer(&import->edges, tw_sorter_free);
    lay_out(import, pairs);
    tw_sorter_free(pairs);

    tw_tef_zephelin_finish(import->zephelin);
    tw_tef_tell_remarks(job);
    if (job->is_cut) {
        uint64_t end = tw_tef_tick(job, import->last_ns);
        job->sink->gap(job->sink, &(struct tw_gap){job->run, TW_GAP_LINK, end, end, .offset = input_bytes});
    }
    job->sink->tally(job->sink, job->run,
                     &(struct tw_tally){import->event_count, job->lost, input_bytes,
                                        tw_tef_tick(job, import->last_ns), 0});
}
