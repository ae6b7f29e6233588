/* A part decodes the records of one optional feature of the recorder. It is one file and a row in parts.c. */
#pragma once

#include "decode/decoder.h"
#include "decode/native/catalog.h"

struct tw_native_run;
struct tw_native_remote;

/* What a part works with. It lasts as long as the run. */
struct tw_native_scene {
    struct tw_native_run *run;
    tw_id run_id;
    struct tw_sink *sink; /* call tw_native_deliver first if the order against emitted events matters */
    struct tw_native_catalog *catalog;
    const struct tw_sites *sites; /* NULL without an ELF */
    const char *elf_path;
    const char *const *settings;
    const struct tw_model_options *models; /* may be NULL */
    struct tw_native_remote *remote;
    uint64_t ticks_per_second;
    uint32_t core_count;

    GByteArray *args; /* what is appended here becomes the arguments of the next event emitted */

    /* Of the record that is being taken. The records of all lanes come in the order of their times. */
    uint32_t core;
    uint64_t offset;
};

/* All but `open` and `free` may be NULL. */
struct tw_native_part {
    uint32_t tags; /* bit n: it takes the records of tag n */

    void *(*open)(struct tw_native_scene *scene);
    void (*free)(void *part);

    /* False if the record contradicts the ELF. */
    bool (*take)(void *part, const struct tw_native_record *record);

    /* Hand on the events that it batches itself: after each frame, and before a gap. */
    void (*flush)(void *part);

    /* A gap is about to be reported, or the run ends. */
    void (*stop)(void *part);

    /* The sink has been told of a gap, which cut what was open on the tracks of its lane and of lower ones.
     */
    void (*gap)(void *part, const struct tw_gap *gap);

    /* With several lanes, the others go on during one's gap. That gap is now over. */
    void (*gap_over)(void *part, const struct tw_gap *gap);

    /* What this thread has open cannot be paired any more: it may run on a core that is out of sight, or its
     * handle has proved to be another's. */
    void (*cut_thread)(void *part, uint64_t time, tw_id thread);

    /* The thread with this handle has ended in a gap. The handle is about to get a new track. */
    void (*thread_gone)(void *part, uint64_t time, uint32_t handle);

    /* On the scene's core, this thread runs from now; 0 if it is not known which. */
    void (*switched)(void *part, uint64_t time, tw_id thread);

    /* Every TW_DECODER_TICK_MS or so of a live capture, and once more with `is_leaving` as it ends. */
    void (*tick)(void *part, bool is_leaving);
};

/* Ends in NULL. */
extern const struct tw_native_part *const tw_native_parts[];

void tw_native_emit(struct tw_native_run *run, enum tw_event_kind kind, uint64_t time, tw_id track,
                    tw_id site);

/* Hand what has been emitted to the sink. */
void tw_native_deliver(struct tw_native_run *run);

/* The interrupt or thread that made the record being taken; and the thread, even if it is interrupted, or 0
 * if that is not known. */
tw_id tw_native_running_track(struct tw_native_run *run, const struct tw_native_record *record);
tw_id tw_native_running_thread(struct tw_native_run *run);

/* The track of this exception on the scene's core, or with 0 the running one. */
tw_id tw_native_track_of(struct tw_native_scene *scene, const struct tw_native_record *record,
                         uint32_t exception);

/* A warning, unless `*told` says that it has been given. */
void tw__native_tell_once(struct tw_native_run *run, bool *told, const char *text);

/* The track records in the present lane, so the gaps of lower ones spare it. Returns the track. */
tw_id tw_native_claim(struct tw_native_run *run, tw_id track);

/* Queue a command, which is repeated until the target answers. False if the target does not listen, or has
 * not yet said that it does. */
bool tw_native_ask(struct tw_native_remote *remote, enum tw_wire_command command, const uint32_t *words,
                   size_t count);
