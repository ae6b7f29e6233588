/* The tracks and sites of one run, defined in the sink when they are first needed. */
#pragma once

#include "decode/native/args.h"
#include "model/sink.h"

struct tw_native_catalog;

struct tw_native_site {
    tw_id id;
    tw_id track; /* of a counter, a frame set or an interrupt */
    struct tw_native_signature signature;
};

/* `sites` is NULL without an ELF. Sites are then named by their numbers, and their words stay untyped. */
struct tw_native_catalog *tw_native_catalog_new(struct tw_sink *sink, tw_id run, const struct tw_sites *sites,
                                                uint32_t core_count);
void tw_native_catalog_free(struct tw_native_catalog *catalog);

/* NULL if the ELF has no such site. */
const struct tw_native_site *tw_native_site(struct tw_native_catalog *catalog,
                                            const struct tw_native_record *record);

const struct tw_native_site *tw_native_interrupt(struct tw_native_catalog *catalog, uint32_t core,
                                                 uint32_t exception);
tw_id tw_native_thread(struct tw_native_catalog *catalog, uint32_t handle);

/* Hears when a thread's track is defined or renamed, and may know a name for one that has been given none. */
struct tw_native_thread_watch {
    void *context;
    void (*named)(void *context, tw_id track, const char *name);
    const char *(*symbol)(void *context, uint64_t handle);
};

void tw_native_watch_threads(struct tw_native_catalog *catalog, const struct tw_native_thread_watch *watch);

/* An empty name ends the thread: the next use of its handle is a new one. */
void tw_native_name_thread(struct tw_native_catalog *catalog, uint32_t handle, const char *name);

/* Events are missing from here, and among them may be the end of any thread. */
void tw_native_catalog_gap(struct tw_native_catalog *catalog);

/* Whether it shows that the handle's thread ended in a gap, if the handle now gets this name or, with NULL,
 * is created. If the handle has been used since that gap, `*mistaken_for` is the old name; else NULL. */
bool tw_native_thread_is_gone(struct tw_native_catalog *catalog, uint32_t handle, const char *name,
                              const char **mistaken_for);

/* The next use of the handle is a new thread, which keeps a name that was given since the last gap. */
void tw_native_renew_thread(struct tw_native_catalog *catalog, uint32_t handle);

/* The track that shows the function calls of this thread or interrupt. */
tw_id tw_native_calls_track(struct tw_native_catalog *catalog, tw_id owner);

/* The counter with this name. */
tw_id tw_native_counter(struct tw_native_catalog *catalog, const char *name);

tw_id tw_native_cpu(struct tw_native_catalog *catalog, uint32_t core);

/* Where events go when a gap has hidden what was running. */
tw_id tw_native_unknown_thread(struct tw_native_catalog *catalog, uint32_t core, uint32_t lane);
tw_id tw_native_unknown_interrupt(struct tw_native_catalog *catalog, uint32_t core, uint32_t lane,
                                  uint32_t level);
