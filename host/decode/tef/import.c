#include "decode/tef/import.h"

#include "decode/tef/lanes.h"
#include "decode/tef/pairs.h"

#define NS_PER_SECOND 1000000000

bool tw_tef_import_init(struct tw_tef_import *self, const struct tw_decoder_setup *setup, size_t sort_memory,
                        struct tw_error *err)
{
    *self = (struct tw_tef_import){.sort_memory = sort_memory, .first_ns = INT64_MAX, .last_ns = INT64_MIN};
    tw_tef_job_init(&self->job, setup->source, setup->sink);
    self->labels = tw_tef_labels_new(&self->job);
    self->rows = tw_tef_rows_new(&self->job);
    self->edges = tw_sorter_new(&self->job, sort_memory);
    self->others = tw_sorter_new(&self->job, sort_memory);
    self->args = g_byte_array_new();
    self->zephelin = tw_tef_zephelin_new(&self->job, self->rows, setup, err);
    return self->zephelin != NULL;
}

void tw_tef_import_clear(struct tw_tef_import *self)
{
    g_clear_pointer(&self->zephelin, tw_tef_zephelin_free);
    g_clear_pointer(&self->edges, tw_sorter_free);
    tw_sorter_free(self->others);
    tw_tef_rows_free(self->rows);
    tw_tef_labels_free(self->labels);
    g_byte_array_unref(self->args);
    g_free(self->category);
    tw_tef_job_clear(&self->job);
}

/* Ticks are the file's nanoseconds. They cannot be negative, so a trace that starts before 0 is shifted, and
 * a clock point shifts it back. */
static void start_run(struct tw_tef_import *self)
{
    struct tw_tef_job *job = &self->job;
    job->origin_ns = MIN(self->first_ns, 0);
    job->last_ns = self->last_ns;
    job->run = job->sink->run(
        job->sink, &(struct tw_run){job->source, "tef", "", NS_PER_SECOND, tw_tef_tick(job, self->first_ns)});
    if (job->origin_ns != 0) {
        job->sink->clock(job->sink, job->run, &(struct tw_clock_point){0, job->origin_ns, 0});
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
    return pair->end >= other->end || pair->end == pair->start;
}

static void lay_out(struct tw_tef_import *self, struct tw_sorter *pairs)
{
    struct tw_tef_lanes *lanes = tw_tef_lanes_new(&self->job, self->labels, self->rows);
    struct tw_tef_item pair;
    struct tw_tef_item other;
    bool has_pair = tw_tef_item_next(pairs, &pair);
    bool has_other = tw_tef_item_next(self->others, &other);
    while (has_pair || has_other) {
        if (has_pair && (!has_other || comes_first(&pair, &other))) {
            tw_tef_lanes_add(lanes, &pair);
            has_pair = tw_tef_item_next(pairs, &pair);
            continue;
        }
        if (other.kind == TW_TEF_GAUGE) {
            tw_tef_zephelin_sample(self->zephelin, &other);
        } else {
            tw_tef_lanes_add(lanes, &other);
        }
        has_other = tw_tef_item_next(self->others, &other);
    }
    tw_tef_lanes_finish(lanes);
}

void tw_tef_import_finish(struct tw_tef_import *self, uint64_t input_bytes)
{
    struct tw_tef_job *job = &self->job;
    if (self->first_ns > self->last_ns) {
        g_autofree char *cause = tw_tef_gravest_remark(job);
        tw_fail(&job->error, TW_ERR_CORRUPT, "%s: holds no event with a \"ph\" and a \"ts\"%s%s", job->source,
                cause != NULL ? "; " : "", cause != NULL ? cause : "");
        return;
    }
    start_run(self);
    tw_tef_rows_define(self->rows);

    struct tw_sorter *pairs = tw_sorter_new(job, self->sort_memory);
    tw_tef_pair(job, self->edges, pairs);
    g_clear_pointer(&self->edges, tw_sorter_free);
    lay_out(self, pairs);
    tw_sorter_free(pairs);

    tw_tef_zephelin_finish(self->zephelin);
    tw_tef_tell_remarks(job);
    job->sink->tally(job->sink, job->run,
                     &(struct tw_tally){self->event_count, 0, input_bytes, tw_tef_tick(job, self->last_ns)});
}
