/* State machines, intervals and flows (tracewire/marks.h). */
#include "decode/kernel/kernel.h"
#include "decode/known.h"
#include "decode/native/parts.h"

struct mark {
    struct tw_key key;
    const struct tw_firmware_site *source;
    struct tw_native_signature signature;
    uint64_t group; /* the same for all marks of one name */
    tw_id site;
};

struct named {
    struct tw_key key;
    uint64_t value;
};

struct marks {
    struct tw_native_scene *scene;
    struct tw_batch batch;
    struct tw_kernel *kernel;
    struct tw_known marks, groups;
    GByteArray *args;
    uint64_t blind_until; /* another lane may have lost the mark that ends one made before this */
    bool told_of_elf;
};

static void *open_marks(struct tw_native_scene *scene)
{
    struct marks *marks = g_new0(struct marks, 1);
    marks->scene = scene;
    marks->batch.sink = scene->sink;
    marks->batch.run = scene->run_id;
    marks->kernel = tw_kernel_new(
        &(struct tw_kernel_setup){.batch = &marks->batch, .ticks_per_second = scene->ticks_per_second});
    marks->args = g_byte_array_new();
    tw_known_init(&marks->marks, NULL);
    tw_known_init(&marks->groups, NULL);
    return marks;
}

static void free_marks(void *part)
{
    struct marks *marks = part;
    tw_kernel_free(marks->kernel);
    g_byte_array_unref(marks->args);
    tw_known_clear(&marks->marks);
    tw_known_clear(&marks->groups);
    g_free(marks);
}

static uint64_t group_of(struct marks *marks, const char *name)
{
    struct tw_key key = {.size = (uint32_t)strlen(name), .text = name};
    struct named *group = tw_known_find(&marks->groups, key);
    if (group == NULL) {
        group = tw_known_add(&marks->groups, key, sizeof *group);
        group->value = g_hash_table_size(marks->groups.entries);
    }
    return group->value;
}

/* A state is one site, wherever it is entered. */
static tw_id state_site(struct marks *marks, const char *name)
{
    return marks->scene->sink->site(marks->scene->sink, 0, &(struct tw_site){.name = name, .file = ""});
}

static struct mark *mark_of(struct marks *marks, const struct tw_native_record *record)
{
    struct tw_key key = {.number = record->value, .group = record->tag};
    struct mark *mark = tw_known_find(&marks->marks, key);
    const struct tw_firmware_site *source =
        mark == NULL && record->value <= TW_MAX_SITE_NUMBER
            ? tw_sites_find(marks->scene->sites, record->tag, record->value)
            : NULL;
    if (source != NULL) {
        mark = tw_known_add(&marks->marks, key, sizeof *mark);
        mark->source = source;
        mark->group = group_of(marks, source->site.name);
        tw_native_signature_init(&mark->signature, source);
        if (record->tag != TW_TAG_STATE) {
            mark->site = marks->scene->sink->site(marks->scene->sink, 0, &source->site);
        } else if (source->type_count == 0) {
            mark->site = state_site(marks, source->arguments);
        }
    }
    return mark;
}

static tw_id state_of_value(struct marks *marks)
{
    struct tw_value_reader in = tw_values(marks->args->data, marks->args->len);
    struct tw_value value;
    if (!tw_value_next(&in, &value) || value.type == TW_VALUE_NULL) {
        return 0;
    }
    g_autofree char *name = value.type == TW_VALUE_STRING ? g_strndup(value.data, value.size)
                            : value.type == TW_VALUE_INT  ? g_strdup_printf("%" G_GINT64_FORMAT, value.i)
                                                          : g_strdup_printf("%" G_GUINT64_FORMAT, value.u);
    return state_site(marks, name);
}

/* The id's bits, so that a signed and an unsigned variable that hold the same ones agree. */
static uint64_t id_of(const struct mark *mark, const struct tw_native_record *record)
{
    enum tw_arg_type type = mark->signature.types[0];
    return record->words[0] |
           (type == TW_ARG_I64 || type == TW_ARG_U64 ? (uint64_t)record->words[1] << 32 : 0);
}

static bool take(void *part, const struct tw_native_record *record)
{
    struct marks *marks = part;
    struct tw_native_scene *scene = marks->scene;
    if (scene->sites == NULL) {
        tw__native_tell_once(scene->run, &marks->told_of_elf, "states, intervals and flows need --elf");
        return true;
    }
    const struct mark *mark = mark_of(marks, record);
    g_byte_array_set_size(marks->args, 0);
    if (mark == NULL || !tw_native_args_append(marks->args, &mark->signature, record) ||
        (record->tag != TW_TAG_STATE && record->word_count == 0)) {
        return false;
    }

    const char *name = mark->source->site.name;
    struct tw_event event = {record->time, marks->args->data, marks->args->len, .site = mark->site};
    if (record->tag == TW_TAG_FLOW) {
        tw_id track = tw_native_running_track(scene->run, record);
        tw_value_append(scene->args, (struct tw_value){.type = TW_VALUE_UINT, .u = id_of(mark, record)});
        tw_value_append(scene->args, (struct tw_value){.type = TW_VALUE_UINT, .u = mark->source->detail});
        tw_native_emit(scene->run, TW_EVENT_FLOW, record->time, track, mark->site);
    } else if (record->time < marks->blind_until) {
        return true;
    } else if (record->tag == TW_TAG_STATE) {
        tw_kernel_state(marks->kernel, mark->group, name, record->time,
                        mark->site != 0 ? mark->site : state_of_value(marks));
    } else if (record->tag == TW_TAG_INTERVAL_BEGIN) {
        tw_kernel_interval_begin(marks->kernel, mark->group, name, id_of(mark, record), &event);
    } else {
        tw_kernel_interval_end(marks->kernel, mark->group, name, id_of(mark, record), &event);
    }
    return true;
}

static void flush(void *part)
{
    tw_batch_flush(&((struct marks *)part)->batch);
}

static void forget(void *part, const struct tw_gap *gap)
{
    struct marks *marks = part;
    tw_kernel_break(marks->kernel);
    marks->blind_until = MAX(marks->blind_until, gap->end);
}

const struct tw_native_part tw_native_marks_part = {
    .tags = 1u << TW_TAG_STATE | 1u << TW_TAG_INTERVAL_BEGIN | 1u << TW_TAG_INTERVAL_END | 1u << TW_TAG_FLOW,
    .open = open_marks,
    .free = free_marks,
    .take = take,
    .flush = flush,
    .gap = forget,
};
