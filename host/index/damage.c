#include "index/damage.h"

#include <uv.h>

#include "store/maxima.h"

#define MAX_GAPS 4096 /* past this many, a run's last gap is widened */

struct tw_damage {
    uv_mutex_t lock;
    uint64_t changes;
    GArray *gaps;
    uint32_t notice_count;
    struct tw_notice notices[TW_MAX_NOTICES];
};

struct tw_damage *tw_damage_new(void)
{
    struct tw_damage *damage = g_new0(struct tw_damage, 1);
    uv_mutex_init(&damage->lock);
    damage->gaps = g_array_new(false, false, sizeof(struct tw_gap));
    return damage;
}

void tw_damage_free(struct tw_damage *damage)
{
    g_array_unref(damage->gaps);
    uv_mutex_destroy(&damage->lock);
    g_free(damage);
}

void tw_damage_add_notice(struct tw_damage *damage, uint64_t offset, const char *text)
{
    uv_mutex_lock(&damage->lock);
    uint32_t i = 0;
    while (i < damage->notice_count && damage->notices[i].offset != offset) {
        i++;
    }
    if (i == damage->notice_count && i < TW_MAX_NOTICES) {
        damage->notices[damage->notice_count++] = (struct tw_notice){0, TW_LEVEL_WARN, offset, text};
        damage->changes++;
    }
    uv_mutex_unlock(&damage->lock);
}

static struct tw_gap *gap_to_widen(GArray *gaps, uint64_t offset, tw_id run)
{
    struct tw_gap *last = NULL;
    for (guint i = 0; i < gaps->len; i++) {
        struct tw_gap *gap = &g_array_index(gaps, struct tw_gap, i);
        if (gap->run == run && gap->offset == offset) {
            return gap;
        }
        last = gap->run == run ? gap : last;
    }
    return gaps->len >= MAX_GAPS ? last : NULL;
}

void tw_damage_add_gap(struct tw_damage *damage, uint64_t offset, tw_id run, uint64_t start, uint64_t end)
{
    uv_mutex_lock(&damage->lock);
    struct tw_gap *gap = gap_to_widen(damage->gaps, offset, run);
    if (gap == NULL) {
        g_array_append_vals(damage->gaps, &(struct tw_gap){run, TW_GAP_FILE, start, end, 0, offset, 0}, 1);
        damage->changes++;
    } else if (start < gap->start || end > gap->end) {
        gap->start = MIN(gap->start, start);
        gap->end = MAX(gap->end, end);
        damage->changes++;
    }
    uv_mutex_unlock(&damage->lock);
}

struct tw_damage_counts tw_damage_counts(struct tw_damage *damage)
{
    uv_mutex_lock(&damage->lock);
    struct tw_damage_counts counts = {damage->notice_count, damage->gaps->len, damage->changes};
    uv_mutex_unlock(&damage->lock);
    return counts;
}

const struct tw_notice *tw_damage_notice(struct tw_damage *damage, uint32_t index)
{
    return index < tw_damage_counts(damage).notices ? &damage->notices[index] : NULL;
}

GArray *tw_damage_gaps(struct tw_damage *damage, tw_id run)
{
    GArray *gaps = g_array_new(false, false, sizeof(struct tw_gap));
    uv_mutex_lock(&damage->lock);
    for (guint i = 0; i < damage->gaps->len; i++) {
        const struct tw_gap *gap = &g_array_index(damage->gaps, struct tw_gap, i);
        if (gap->run == run) {
            g_array_append_vals(gaps, gap, 1);
        }
    }
    uv_mutex_unlock(&damage->lock);
    return gaps;
}
