#include "decode/tef/labels.h"

#include "decode/tef/args.h"

#define MAX_KEYS 64u
#define MAX_KEY_SIZE 256u
#define BOOKKEEPING 128 /* about what the allocator, the tables and the trace add to a name */

struct use {
    char **keys;
    uint32_t key_count;
    tw_id site;
};

struct label {
    struct use uses[TW_TEF_ROLE_COUNT];
    struct tw_site described; /* without a name, unless it is */
    char name[];
};

struct tw_tef_labels {
    struct tw_tef_job *job;
    GPtrArray *all;
    GHashTable *numbers; /* by name */
};

static void free_label(void *object)
{
    struct label *label = object;
    for (size_t role = 0; role < TW_TEF_ROLE_COUNT; role++) {
        g_strfreev(label->uses[role].keys);
    }
    g_free((char *)label->described.name);
    g_free((char *)label->described.file);
    g_free(label);
}

struct tw_tef_labels *tw_tef_labels_new(struct tw_tef_job *job)
{
    struct tw_tef_labels *labels = g_new(struct tw_tef_labels, 1);
    *labels = (struct tw_tef_labels){job, g_ptr_array_new_with_free_func(free_label),
                                     g_hash_table_new(g_str_hash, g_str_equal)};
    tw_tef_label(labels, 0, "", TW_TEF_OPENS, (struct tw_value_reader){0});
    return labels;
}

void tw_tef_labels_free(struct tw_tef_labels *labels)
{
    g_hash_table_unref(labels->numbers);
    g_ptr_array_unref(labels->all);
    g_free(labels);
}

static void take_keys(struct tw_tef_labels *labels, uint64_t offset, struct use *use,
                      struct tw_value_reader in, uint64_t count)
{
    count = MIN(count, MAX_KEYS);
    use->keys = g_new0(char *, count + 1);
    for (struct tw_value key; use->key_count < count && tw_value_next(&in, &key); tw_args_take(&in)) {
        if (key.size == 0 || key.size > MAX_KEY_SIZE || memchr(key.data, '\0', key.size) != NULL) {
            break;
        }
        use->keys[use->key_count++] = g_strndup(key.data, key.size);
        tw_tef_charge_name(labels->job, offset, key.size + BOOKKEEPING / 4);
    }
}

/* An event with fewer keys than the site takes none away. */
static void keep_common_keys(struct use *use, struct tw_value_reader in, uint64_t count)
{
    struct tw_value key;
    for (uint32_t i = 0; i < MIN(use->key_count, count) && tw_value_next(&in, &key); i++) {
        if (strlen(use->keys[i]) != key.size || memcmp(use->keys[i], key.data, key.size) != 0) {
            use->key_count = i;
        }
        tw_args_take(&in);
    }
}

uint32_t tw_tef_label(struct tw_tef_labels *labels, uint64_t offset, const char *name, enum tw_tef_role role,
                      struct tw_value_reader args)
{
    void *number;
    if (!g_hash_table_lookup_extended(labels->numbers, name, NULL, &number)) {
        size_t size = strlen(name) + 1;
        struct label *label = g_malloc0(sizeof *label + size);
        memcpy(label->name, name, size);
        number = GUINT_TO_POINTER(labels->all->len);
        g_ptr_array_add(labels->all, label);
        g_hash_table_insert(labels->numbers, label->name, number);
        tw_tef_charge_name(labels->job, offset, sizeof *label + size + BOOKKEEPING);
    }
    struct use *use = &((struct label *)labels->all->pdata[GPOINTER_TO_UINT(number)])->uses[role];
    uint64_t count = tw_args_enter(&args, TW_VALUE_MAP);
    if (use->keys != NULL) {
        keep_common_keys(use, args, count);
    } else if (count > 0) {
        take_keys(labels, offset, use, args, count);
    }
    return GPOINTER_TO_UINT(number);
}

void tw_tef_label_describe(struct tw_tef_labels *labels, uint64_t offset, const char *key,
                           const struct tw_site *site)
{
    uint32_t number = tw_tef_label(labels, offset, key, TW_TEF_OPENS, (struct tw_value_reader){0});
    struct label *label = labels->all->pdata[number];
    if (label->described.name == NULL) {
        label->described =
            (struct tw_site){g_strdup(site->name), g_strdup(site->file), site->line, .level = site->level};
        tw_tef_charge_name(labels->job, offset, strlen(site->name) + strlen(site->file));
    }
}

const char *tw_tef_label_name(const struct tw_tef_labels *labels, uint32_t label)
{
    const struct label *found = labels->all->pdata[label];
    return found->described.name != NULL ? found->described.name : found->name;
}

tw_id tw_tef_label_site(struct tw_tef_labels *labels, uint32_t number, enum tw_tef_role role,
                        struct tw_value_reader args, GByteArray *out)
{
    struct label *label = labels->all->pdata[number];
    struct use *use = &label->uses[role];
    uint64_t count = tw_args_enter(&args, TW_VALUE_MAP);
    if (count == 0 && role == TW_TEF_CLOSES) {
        return 0;
    }
    for (uint32_t i = 0; i < use->key_count && count > 0; i++, count--) {
        tw_args_take(&args);
        struct tw_value_reader value = tw_args_take(&args);
        g_byte_array_append(out, value.at, (guint)(value.end - value.at));
    }
    if (count > 0) {
        tw_value_append(out, (struct tw_value){TW_VALUE_MAP, .u = count});
        g_byte_array_append(out, args.at, (guint)(args.end - args.at));
    }
    if (use->site == 0) {
        struct tw_site site = label->described.name != NULL
                                  ? label->described
                                  : (struct tw_site){label->name, "", .level = TW_LEVEL_INFO};
        site.arg_count = use->key_count;
        site.arg_names = (const char *const *)use->keys;
        use->site = labels->job->sink->site(labels->job->sink, 0, &site);
    }
    return use->site;
}
