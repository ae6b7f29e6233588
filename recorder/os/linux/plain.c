/* The functions for other languages, and those of tracewire.h that portable code may call. */
#include "internal.h"

/* A handle is the site's id, and under it the bit of the filter that rejects it. */
#define ID_SHIFT 8

uint32_t tw_site(const char *name, const char *file, uint32_t line, uint32_t level)
{
    level = level < TW_ERROR ? level : TW_ERROR;
    return tw__site_id(name, file, NULL, line, level) << ID_SHIFT | (1u << level & TW_FILTER_LEVELS);
}

/* Whether the event passes the filter. */
static inline bool record(uint32_t site, enum tw_lx_kind kind, const struct tw__value *values, size_t count)
{
    if (!TW__PASSES(site & TW_FILTER_LEVELS)) {
        return false;
    }
    uint32_t id = site >> ID_SHIFT;
    if (id == 0 || id > TW_LX_MAX_ID) {
        tw__drop();
    } else if (count == 0) {
        tw__write_bare(TW_LX_WORD(id, kind));
    } else {
        tw__write(TW_LX_WORD(id, kind), values, count);
    }
    return true;
}

static bool record_one(uint32_t site, enum tw_lx_kind kind, struct tw__value value)
{
    return record(site, kind, &value, 1);
}

static void record_two(uint32_t site, enum tw_lx_kind kind, struct tw__value first, unsigned second)
{
    record(site, kind, (const struct tw__value[]){first, tw__value_UINT(second)}, 2);
}

static struct tw__value text_of(const char *text, size_t size)
{
    return (struct tw__value){TW_LX_STRING, size < TW__TO_NUL ? (uint32_t)size : TW__TO_NUL - 1, 0, text};
}

static void note(bool zone, struct tw__value value)
{
    if (zone) {
        tw__write(TW_LX_WORD(0, TW_LX_ZONE_NOTE), &value, 1);
    }
}

bool tw_zone_begin(uint32_t site)
{
    return record(site, TW_LX_ZONE_BEGIN, NULL, 0);
}

bool tw_zone_begin_named(uint32_t site, const char *name, size_t size)
{
    return record_one(site, TW_LX_ZONE_NAMED, text_of(name, size));
}

void tw_zone_text(bool zone, const char *text, size_t size)
{
    note(zone, text_of(text, size));
}

void tw_zone_value(bool zone, uint64_t value)
{
    note(zone, tw__value_UINT(value));
}

void tw_zone_end(bool zone)
{
    if (zone) {
        tw__write_bare(TW_LX_PLAIN_END);
    }
}

void tw_message(uint32_t site, const char *text, size_t size)
{
    record_one(site, TW_LX_MESSAGE, text_of(text, size));
}

void tw_counter(uint32_t site, double value)
{
    record_one(site, TW_LX_COUNTER, tw__value_DOUBLE(value));
}

void tw_counter_int(uint32_t site, int64_t value)
{
    record_one(site, TW_LX_COUNTER, tw__value_INT(value));
}

void tw_frame_mark(uint32_t site)
{
    record(site, TW_LX_FRAME_MARK, NULL, 0);
}

void tw_flow_step(uint32_t site, uint64_t id)
{
    record_two(site, TW_LX_FLOW, tw__value_UINT(id), 0);
}

void tw_flow_begin(uint32_t site, uint64_t id)
{
    record_two(site, TW_LX_FLOW, tw__value_UINT(id), 1);
}

void tw_flow_end(uint32_t site, uint64_t id)
{
    record_two(site, TW_LX_FLOW, tw__value_UINT(id), 2);
}

void tw_lock(uint32_t site, const void *lock, enum tw_lock_step step)
{
    record_two(site, TW_LX_LOCK, tw__value_POINTER(lock), step);
}

/* ---- What a microcontroller needs, and the kernel and the service do here ---- */

bool tw_init(const struct tw_setup *setup)
{
    (void)setup;
    return true;
}

bool tw_drain(void)
{
    return false;
}

bool tw_flush(void)
{
    return false;
}

void tw_tick(void)
{
}
void tw_irq_enter(void)
{
}
void tw_irq_exit(void)
{
}

void tw_thread_switch(uint32_t thread)
{
    (void)thread;
}
