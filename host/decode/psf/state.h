/* What is known during a run, for the files that give its events their meaning. */
#pragma once

#include "decode/kernel/kernel.h"
#include "decode/known.h"
#include "decode/psf/run.h"

#define TW_PSF_MAX_NESTING 32

/* Whatever has a handle: only its events tell what it is. */
struct tw_psf_thing {
    struct tw_key key;
    char *name;      /* NULL if it has none */
    char *last_name; /* in a dump's table: the name of the last thing to have this handle */
    uint32_t options;
    bool is_object; /* the kernel model knows it */

    tw_id counter, site;
    tw_id isrs[TW_PSF_MAX_CORES], isr_site;

    tw_id thread;
    uint32_t generation;
    bool has_lived, has_ended;
    uint64_t runnable_epoch; /* the run's, while a runnable is open on its track */
    uint64_t last_block;     /* one more than what its last call of a heap gave; 0 if that was no block */
};

struct tw_psf_isr {
    struct tw_psf_thing *thing;
    bool has_span; /* its beginning was seen */
};

struct tw_psf_core {
    tw_id track;
    uint64_t time; /* of its last event */
    bool has_events;
    struct tw_psf_thing *task; /* NULL if none runs, or that is not known */
    bool is_starting;          /* the scheduler does not run yet */
    uint32_t depth;
    struct tw_psf_isr isrs[TW_PSF_MAX_NESTING];
    bool may_chain; /* the interrupts ended at `time`, unless another follows at once */
};

struct tw_psf_extension {
    struct tw_psf_thing *thing;
    uint64_t first, count; /* its codes */
};

struct tw_psf_run {
    struct tw_psf_input *input;
    struct tw_psf_header header;
    struct tw_psf_code *codes;
    bool is_dump;

    struct tw_kernel *kernel; /* NULL until the first event */
    struct tw_known things, formats;
    GArray *extensions;
    const struct tw_psf_thing *idle_name, *heap;
    uint64_t heap_used, heap_size;
    uint64_t dumped_use, dumped_peak; /* of that heap, when the dump was taken; else 0 */
    bool ends_at_dump;                /* the ring overwrites, so no event came after its last */
    struct tw_psf_core cores[TW_PSF_MAX_CORES];
    tw_id startup, unknown; /* tracks for the events of no task */
    uint64_t epoch;         /* counts the gaps, from 1 */

    uint64_t added_ticks; /* wraps of the timer that only the kernel's tick count showed */
    bool has_tick;
    uint32_t tick;
    uint64_t tick_time;

    struct tw_tally tally;
    uint64_t first_time;
    uint16_t first_counter, last_counter;
    uint64_t counts[TW_PSF_CODE_COUNT];
    tw_id sites[TW_PSF_CODE_COUNT];
    GByteArray *args;
    struct tw_batch batch;
};

/* 0 for a parameter that the event does not have. */
static inline uint64_t tw_psf_param(const struct tw_psf_run *run, const struct tw_psf_event *event,
                                    unsigned index)
{
    return index < event->word_count
               ? tw_psf_word(&run->header, event->words + (size_t)index * run->header.word_size)
               : 0;
}

static inline int64_t tw_psf_signed(const struct tw_psf_run *run, uint64_t word)
{
    return run->header.word_size == 4 ? (int32_t)word : (int64_t)word;
}

/* The text in the parameters from `index` on, which is not terminated, and its size. */
static inline const char *tw_psf_text(const struct tw_psf_run *run, const struct tw_psf_event *event,
                                      unsigned index, size_t *size)
{
    unsigned first = MIN(index, event->word_count);
    const char *text = (const char *)event->words + (size_t)first * run->header.word_size;
    *size = strnlen(text, (size_t)(event->word_count - first) * run->header.word_size);
    return text;
}

/* ---- things.c ---- */

void tw_psf_things_init(struct tw_psf_run *run, const uint8_t *preamble);
void tw_psf_things_inherit(struct tw_psf_run *run, const struct tw_psf_run *last);

static inline struct tw_psf_thing *tw_psf_thing(struct tw_psf_run *run, uint64_t handle)
{
    struct tw_key key = {.number = handle};
    struct tw_psf_thing *thing = tw_known_find(&run->things, key);
    return thing != NULL ? thing : tw_known_add(&run->things, key, sizeof *thing);
}

/* Its name, its symbol, or else the noun and its handle. Free it with g_free. */
char *tw_psf_label(const struct tw_psf_run *run, const struct tw_psf_thing *thing, const char *noun);

void tw_psf_rename(struct tw_psf_run *run, struct tw_psf_thing *thing, const char *name, size_t size);

/* The thing is gone, and its handle may be used again. */
void tw_psf_unname(struct tw_psf_thing *thing);

/* These define the track or site if need be. */
tw_id tw_psf_thread(struct tw_psf_run *run, struct tw_psf_thing *thing);
tw_id tw_psf_isr(struct tw_psf_run *run, struct tw_psf_thing *thing, unsigned core);
tw_id tw_psf_counter(struct tw_psf_run *run, struct tw_psf_thing *thing);
tw_id tw_psf_site(struct tw_psf_run *run, struct tw_psf_thing *thing, const char *noun);
tw_id tw_psf_cpu(struct tw_psf_run *run, unsigned core);

/* The kernel model's two ways to ask; the context is the run. */
tw_id tw_psf_thread_at(void *context, uint64_t handle);
const char *tw_psf_symbol_at(void *context, uint64_t address);

/* ---- schedule.c ---- */

/* Who runs on the event's core, and its track; NULL and 0 if no task does, or that is not known. */
struct tw_psf_thing *tw_psf_actor(struct tw_psf_run *run, unsigned number, tw_id *track);

/* The track for an event that needs one. */
tw_id tw_psf_stage(struct tw_psf_run *run, unsigned core);

/* If the core's interrupts have ended and are waiting to see whether another follows, end them at `time`. */
void tw_psf_end_chain(struct tw_psf_run *run, unsigned core, uint64_t time);

void tw_psf_start(struct tw_psf_run *run, const struct tw_psf_event *event);
void tw_psf_activate(struct tw_psf_run *run, const struct tw_psf_event *event);
void tw_psf_isr_begin(struct tw_psf_run *run, const struct tw_psf_event *event, struct tw_psf_thing *isr);
void tw_psf_isr_resume(struct tw_psf_run *run, const struct tw_psf_event *event, struct tw_psf_thing *isr);

/* ---- calls.c ---- */

/* Tell the kernel model, with `count` of the two words. */
void tw_psf_call(struct tw_psf_run *run, const struct tw_psf_event *event, uint32_t code, uint32_t count,
                 uint64_t handle, uint64_t value);

/* For a row that has a kernel code. */
void tw_psf_kernel_event(struct tw_psf_run *run, const struct tw_psf_event *event,
                         const struct tw_psf_code *row);

/* Tell the model of the heap that MALLOC and FREE are about. */
void tw_psf_show_heap(struct tw_psf_run *run, const struct tw_psf_event *event);

/* Tell it the use that the heap had when the dump was taken, as of the run's end. */
void tw_psf_show_dumped_heap(struct tw_psf_run *run);

/* ---- marks.c: what the program itself records ---- */

void tw_psf_mark(struct tw_psf_run *run, const struct tw_psf_event *event, const struct tw_psf_code *row);

/* ---- print.c ---- */

void tw_psf_print(struct tw_psf_run *run, const struct tw_psf_event *event, const struct tw_psf_code *row);
