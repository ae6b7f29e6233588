/* Samples of the program counter (tracewire/sampling.h). */
#include "decode/native/parts.h"
#include "symbols/code.h"

/* A damaged or foreign program counter must not make a site for each sample. */
#define UNNAMED_REGION 256

struct samples {
    struct tw_native_scene *scene;
    GHashTable *sites; /* by address */
};

static void *open_samples(struct tw_native_scene *scene)
{
    return g_memdup2(&(struct samples){scene, g_hash_table_new(NULL, NULL)}, sizeof(struct samples));
}

static void free_samples(void *part)
{
    g_hash_table_unref(((struct samples *)part)->sites);
    g_free(part);
}

static tw_id site_at(struct samples *samples, uint32_t address)
{
    tw_id id = GPOINTER_TO_UINT(g_hash_table_lookup(samples->sites, GUINT_TO_POINTER(address)));
    if (id == 0) {
        struct tw_native_scene *scene = samples->scene;
        struct tw_code_place place = scene->sites != NULL
                                         ? tw_code_place(tw_sites_code(scene->sites), address)
                                         : (struct tw_code_place){NULL, "", 0};
        uint32_t start = address - address % UNNAMED_REGION;
        g_autofree char *region = g_strdup_printf("0x%08x-0x%08x", start, start + (UNNAMED_REGION - 1));
        struct tw_site site = {
            .name = place.name != NULL ? place.name : region, .file = place.file, .line = place.line};
        id = scene->sink->site(scene->sink, 0, &site);
        g_hash_table_insert(samples->sites, GUINT_TO_POINTER(address), GUINT_TO_POINTER(id));
    }
    return id;
}

static bool take(void *part, const struct tw_native_record *record)
{
    struct samples *samples = part;
    struct tw_native_scene *scene = samples->scene;
    if (record->value >> TW_IRQ_LEVEL_SHIFT != 0) {
        return false;
    }
    tw_id site = record->word_count > 0
                     ? site_at(samples, record->words[0])
                     : scene->sink->site(scene->sink, 0,
                                         &(struct tw_site){.name = "(other security state)", .file = ""});
    tw_native_emit(scene->run, TW_EVENT_SAMPLE, record->time,
                   tw_native_track_of(scene, record, record->value), site);
    return true;
}

const struct tw_native_part tw_native_samples_part = {
    .tags = 1u << TW_TAG_SAMPLE, .open = open_samples, .free = free_samples, .take = take};
