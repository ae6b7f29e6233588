#include "decode/native/catalog.h"

#include "decode/kernel/kernel.h"
#include "symbols/vectors.h"

#define FIRST_EXTERNAL_EXCEPTION 16
#define UNKNOWN_HANDLE (1ull << 32)
#define CALLS_HANDLE (2ull << 32)

struct tw_native_catalog {
    struct tw_sink *sink;
    tw_id run;
    const struct tw_sites *sites;
    uint32_t core_count;
    uint64_t gaps; /* so far */
    struct tw_native_thread_watch watch;
    GHashTable *by_key;                     /* tw_site_key -> struct tw_native_site */
    GHashTable *threads;                    /* handle -> struct thread */
    GHashTable *owners;                     /* track -> struct owner */
    GHashTable *named[TW_TRACK_KIND_COUNT]; /* name -> track, for tracks that their name identifies */
};

struct thread {
    tw_id track;
    uint32_t generation;
    char *name;                                 /* NULL until it has one */
    uint64_t first_used, last_used, last_named; /* the catalog's `gaps` at these times */
};

struct owner {
    char *name;
    tw_id calls; /* 0 until it is needed */
};

static const char *const riscv_causes[] = {
    "misaligned fetch",
    "fetch fault",
    "illegal instruction",
    "breakpoint",
    "misaligned load",
    "load fault",
    "misaligned store",
    "store fault",
    "ecall",
    [11] = "ecall",
    [19] = "machine software",
    [23] = "machine timer",
    [27] = "machine external",
};

static const char *const system_exceptions[FIRST_EXTERNAL_EXCEPTION] = {
    [0] = "thread mode",   [2] = "NMI",        [3] = "HardFault",   [4] = "MemManage",
    [5] = "BusFault",      [6] = "UsageFault", [7] = "SecureFault", [11] = "SVCall",
    [12] = "DebugMonitor", [14] = "PendSV",    [15] = "SysTick",
};

static void free_thread(void *data)
{
    struct thread *thread = data;
    g_free(thread->name);
    g_free(thread);
}

static void free_owner(void *data)
{
    struct owner *owner = data;
    g_free(owner->name);
    g_free(owner);
}

struct tw_native_catalog *tw_native_catalog_new(struct tw_sink *sink, tw_id run, const struct tw_sites *sites,
                                                uint32_t core_count)
{
    struct tw_native_catalog *catalog = g_new0(struct tw_native_catalog, 1);
    catalog->sink = sink;
    catalog->run = run;
    catalog->sites = sites;
    catalog->core_count = core_count;
    catalog->by_key = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    catalog->owners = g_hash_table_new_full(NULL, NULL, NULL, free_owner);
    catalog->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    for (size_t i = 0; i < TW_TRACK_KIND_COUNT; i++) {
        catalog->named[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    return catalog;
}

void tw_native_catalog_free(struct tw_native_catalog *catalog)
{
    g_hash_table_destroy(catalog->by_key);
    g_hash_table_destroy(catalog->threads);
    g_hash_table_destroy(catalog->owners);
    for (size_t i = 0; i < TW_TRACK_KIND_COUNT; i++) {
        g_hash_table_destroy(catalog->named[i]);
    }
    g_free(catalog);
}

static void define_calls(struct tw_native_catalog *catalog, tw_id id, struct owner *owner)
{
    g_autofree char *name = g_strconcat(owner->name, " functions", NULL);
    struct tw_track track = {.run = catalog->run,
                             .kind = TW_TRACK_THREAD,
                             .handle = CALLS_HANDLE + id,
                             .name = name,
                             .parent = id};
    owner->calls = catalog->sink->track(catalog->sink, owner->calls, &track);
}

/* Define or rename a track, and with it that of its calls. */
static tw_id put_track(struct tw_native_catalog *catalog, tw_id id, const struct tw_track *track)
{
    id = catalog->sink->track(catalog->sink, id, track);
    struct owner *owner = g_hash_table_lookup(catalog->owners, GUINT_TO_POINTER(id));
    if (owner == NULL) {
        owner = g_new0(struct owner, 1);
        g_hash_table_insert(catalog->owners, GUINT_TO_POINTER(id), owner);
    }
    g_free(owner->name);
    owner->name = g_strdup(track->name);
    if (owner->calls != 0) {
        define_calls(catalog, id, owner);
    }
    return id;
}

tw_id tw_native_calls_track(struct tw_native_catalog *catalog, tw_id owner)
{
    struct owner *found = g_hash_table_lookup(catalog->owners, GUINT_TO_POINTER(owner));
    if (found != NULL && found->calls == 0) {
        define_calls(catalog, owner, found);
    }
    return found != NULL ? found->calls : 0;
}

static tw_id define_track(struct tw_native_catalog *catalog, enum tw_track_kind kind, uint64_t handle,
                          const char *name)
{
    struct tw_track track = {.run = catalog->run, .kind = kind, .handle = handle, .name = name};
    return put_track(catalog, 0, &track);
}

static tw_id named_track(struct tw_native_catalog *catalog, enum tw_track_kind kind, uint64_t handle,
                         const char *name)
{
    tw_id id = GPOINTER_TO_UINT(g_hash_table_lookup(catalog->named[kind], name));
    if (id == 0) {
        id = define_track(catalog, kind, handle, name);
        g_hash_table_insert(catalog->named[kind], g_strdup(name), GUINT_TO_POINTER(id));
    }
    return id;
}

static struct tw_native_site *add_site(struct tw_native_catalog *catalog, uint32_t key,
                                       const struct tw_site *site)
{
    struct tw_native_site *entry = g_new0(struct tw_native_site, 1);
    entry->id = catalog->sink->site(catalog->sink, 0, site);
    g_hash_table_insert(catalog->by_key, GUINT_TO_POINTER(key), entry);
    return entry;
}

/* What can be said of a site without the ELF. A counter's type is not known, so it becomes a message. */
static char *describe_unknown(struct tw_firmware_site *site, const struct tw_native_record *record)
{
    static const char *const words[TW_TAG_FIRST_ZONE + 1] = {
        [TW_TAG_FRAME_MARK] = "frames", [TW_TAG_ZONE_BEGIN] = "zone site", [TW_TAG_ZONE_END] = "zone end",
        [TW_TAG_LOG] = "log",           [TW_TAG_COUNTER] = "counter",      [TW_TAG_FIRST_ZONE] = "zone",
    };
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%s %u", words[record->tag], record->value);
    if (record->tag == TW_TAG_LOG || record->tag == TW_TAG_COUNTER) {
        g_string_append(name, ": %s");
    }
    *site = (struct tw_firmware_site){.site = {.name = name->str, .file = "", .level = TW_LEVEL_INFO}};
    return g_string_free(name, false);
}

const struct tw_native_site *tw_native_site(struct tw_native_catalog *catalog,
                                            const struct tw_native_record *record)
{
    if (record->value > TW_MAX_SITE_NUMBER) {
        return NULL;
    }
    uint32_t key = tw_site_key(record->tag, record->value);
    struct tw_native_site *entry = g_hash_table_lookup(catalog->by_key, GUINT_TO_POINTER(key));
    if (entry != NULL) {
        return entry;
    }

    struct tw_firmware_site unknown;
    g_autofree char *made_up = catalog->sites == NULL ? describe_unknown(&unknown, record) : NULL;
    const struct tw_firmware_site *site =
        made_up != NULL ? &unknown : tw_sites_find(catalog->sites, record->tag, record->value);
    if (site == NULL) {
        return NULL;
    }
    entry = add_site(catalog, key, &site->site);
    tw_native_signature_init(&entry->signature, site);
    if (record->tag == TW_TAG_FRAME_MARK) {
        entry->track = named_track(catalog, TW_TRACK_FRAMES, 0, site->site.name);
    } else if (site->kind == TW_TAG_COUNTER) {
        entry->track = named_track(catalog, TW_TRACK_COUNTER, 0, site->site.name);
    }
    return entry;
}

/* What the architecture or the vector table calls an exception. The name is NULL if neither has one. */
static struct tw_code_place standard_name(struct tw_code *code, uint32_t exception)
{
    struct tw_code_place place = {NULL, "", 0};
    if (code != NULL && tw_code_is_riscv(code)) {
        place.name = exception < G_N_ELEMENTS(riscv_causes) ? riscv_causes[exception] : NULL;
    } else if (exception < FIRST_EXTERNAL_EXCEPTION) {
        place.name = system_exceptions[exception];
    } else if (code != NULL) {
        place = tw_vectors_handler(code, exception - FIRST_EXTERNAL_EXCEPTION);
    }
    return place;
}

const struct tw_native_site *tw_native_interrupt(struct tw_native_catalog *catalog, uint32_t core,
                                                 uint32_t exception)
{
    uint32_t key = tw_site_key(TW_SITE_IRQ_NAME, core << TW_IRQ_LEVEL_SHIFT | exception);
    struct tw_native_site *entry = g_hash_table_lookup(catalog->by_key, GUINT_TO_POINTER(key));
    if (entry != NULL) {
        return entry;
    }

    const struct tw_firmware_site *named =
        catalog->sites != NULL ? tw_sites_find(catalog->sites, TW_SITE_IRQ_NAME, exception) : NULL;
    g_autofree char *numbered = exception < FIRST_EXTERNAL_EXCEPTION
                                    ? g_strdup_printf("exception %u", exception)
                                    : g_strdup_printf("IRQ %u", exception - FIRST_EXTERNAL_EXCEPTION);
    struct tw_code_place standard =
        standard_name(catalog->sites != NULL ? tw_sites_code(catalog->sites) : NULL, exception);
    struct tw_site site = {.name = numbered, .file = ""};
    if (named != NULL) {
        site = named->site;
    } else if (standard.name != NULL) {
        site = (struct tw_site){.name = standard.name, .file = standard.file, .line = standard.line};
    }
    entry = add_site(catalog, key, &site);
    g_autofree char *with_core = g_strdup_printf("%s (CPU %u)", site.name, core);
    struct tw_track track = {
        .run = catalog->run, .kind = TW_TRACK_INTERRUPT, .handle = exception, .name = site.name};
    if (catalog->core_count > 1) {
        track.name = with_core;
        track.parent = tw_native_cpu(catalog, core);
    }
    entry->track = put_track(catalog, 0, &track);
    return entry;
}

static struct thread *find_thread(struct tw_native_catalog *catalog, uint32_t handle)
{
    struct thread *thread = g_hash_table_lookup(catalog->threads, GUINT_TO_POINTER(handle));
    if (thread == NULL) {
        thread = g_new0(struct thread, 1);
        g_hash_table_insert(catalog->threads, GUINT_TO_POINTER(handle), thread);
    }
    return thread;
}

void tw_native_watch_threads(struct tw_native_catalog *catalog, const struct tw_native_thread_watch *watch)
{
    catalog->watch = *watch;
}

static void define_thread(struct tw_native_catalog *catalog, uint32_t handle, struct thread *thread)
{
    const struct tw_native_thread_watch *watch = &catalog->watch;
    bool is_address = handle > UINT16_MAX;
    g_autofree char *numbered = g_strdup_printf(is_address ? "thread 0x%08x" : "thread %u", handle);
    const char *name = thread->name;
    if (name == NULL && is_address && watch->symbol != NULL) {
        name = watch->symbol(watch->context, handle);
    }
    if (name == NULL) {
        name = handle == 0 ? "main" : numbered;
    }
    struct tw_track track = {catalog->run, TW_TRACK_THREAD, handle, thread->generation, .name = name};
    thread->track = put_track(catalog, thread->track, &track);
    if (watch->named != NULL) {
        watch->named(watch->context, thread->track, name);
    }
}

tw_id tw_native_thread(struct tw_native_catalog *catalog, uint32_t handle)
{
    struct thread *thread = find_thread(catalog, handle);
    if (thread->track == 0) {
        thread->first_used = catalog->gaps;
        define_thread(catalog, handle, thread);
    }
    thread->last_used = catalog->gaps;
    return thread->track;
}

void tw_native_catalog_gap(struct tw_native_catalog *catalog)
{
    catalog->gaps++;
}

bool tw_native_thread_is_gone(struct tw_native_catalog *catalog, uint32_t handle, const char *name,
                              const char **mistaken_for)
{
    const struct thread *thread = find_thread(catalog, handle);
    *mistaken_for = thread->last_used == catalog->gaps ? thread->name : NULL;
    if (thread->track == 0) {
        return false;
    }
    if (name == NULL) {
        return thread->first_used != catalog->gaps;
    }
    return thread->name != NULL && thread->last_named != catalog->gaps && name[0] != '\0' &&
           !tw_kernel_name_fits(name, thread->name) && !tw_kernel_name_fits(thread->name, name);
}

void tw_native_renew_thread(struct tw_native_catalog *catalog, uint32_t handle)
{
    struct thread *thread = find_thread(catalog, handle);
    if (thread->last_named != catalog->gaps) {
        g_clear_pointer(&thread->name, g_free);
    }
    thread->track = 0;
    thread->generation++;
}

void tw_native_name_thread(struct tw_native_catalog *catalog, uint32_t handle, const char *name)
{
    struct thread *thread = find_thread(catalog, handle);
    if (name[0] == '\0') {
        g_free(thread->name);
        *thread = (struct thread){.generation = thread->generation + 1};
    } else if (thread->name == NULL || !tw_kernel_name_fits(name, thread->name)) {
        g_free(thread->name);
        thread->name = g_strdup(name);
        if (thread->track != 0) {
            define_thread(catalog, handle, thread);
        }
    }
    thread->last_named = catalog->gaps;
}

tw_id tw_native_counter(struct tw_native_catalog *catalog, const char *name)
{
    return named_track(catalog, TW_TRACK_COUNTER, 0, name);
}

tw_id tw_native_cpu(struct tw_native_catalog *catalog, uint32_t core)
{
    g_autofree char *name = g_strdup_printf("CPU %u", core);
    return named_track(catalog, TW_TRACK_CPU, core, name);
}

static tw_id unknown_track(struct tw_native_catalog *catalog, enum tw_track_kind kind, uint32_t core,
                           uint32_t lane, uint32_t level)
{
    g_autoptr(GString) name = g_string_new("unknown thread");
    if (kind == TW_TRACK_INTERRUPT) {
        g_string_printf(name, "unknown interrupt, depth %u", level + 1);
    }
    if (catalog->core_count > 1) {
        g_string_append_printf(name, ", CPU %u", core);
    }
    if (lane > 0) {
        g_string_append_printf(name, ", lane %u", lane);
    }
    return named_track(catalog, kind, UNKNOWN_HANDLE + (core << 16 | lane << 8 | level), name->str);
}

tw_id tw_native_unknown_thread(struct tw_native_catalog *catalog, uint32_t core, uint32_t lane)
{
    return unknown_track(catalog, TW_TRACK_THREAD, core, lane, 0);
}

tw_id tw_native_unknown_interrupt(struct tw_native_catalog *catalog, uint32_t core, uint32_t lane,
                                  uint32_t level)
{
    return unknown_track(catalog, TW_TRACK_INTERRUPT, core, lane, level);
}
