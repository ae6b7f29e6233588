#include "decode/tef/exported.h"

#include "decode/tef/args.h"
#include "decode/tef/import.h"
#include "model/names.h"

#define FLAW_KEY "tracewire_incomplete"

/* Sites of one name are told apart by a key that no name of an export has: it is not UTF-8. */
#define SITE_KEY "\xff%s"

static void describe_site(struct tw_tef_import *import, const struct tw_tef_event *event, const char *key,
                          const char *name, enum tw_level level)
{
    g_autofree char *file = tw_args_text(event->args, "file");
    struct tw_site site = {
        name, file != NULL ? file : "", (uint32_t)tw_args_unsigned(event->args, "line"), level, 0, NULL};
    tw_tef_label_describe(import->labels, event->offset, key, &site);
}

bool tw_tef_exported_describe(struct tw_tef_import *import, const struct tw_tef_event *event)
{
    const char *name = event->fields[TW_TEF_NAME];
    if (strcmp(name, "tracewire_export") == 0) {
        uint64_t rate = tw_args_unsigned(event->args, "clock_hz");
        bool is_first = import->event_count == 1; /* joined files may have different clocks */
        import->job.restored_rate = is_first && rate <= TW_MAX_RESTORED_RATE ? rate : 0;
        import->is_exported = true;
        return true;
    }
    if (!import->is_exported || strcmp(name, "tracewire_site") != 0) {
        return false;
    }
    g_autofree char *id = tw_args_text(event->args, "id");
    g_autofree char *shown = tw_args_text(event->args, "name");
    g_string_printf(import->key, SITE_KEY, id != NULL ? id : "");
    describe_site(import, event, import->key->str, shown != NULL ? shown : "", TW_LEVEL_INFO);
    return true;
}

static void put_text(GByteArray *out, const char *text)
{
    tw_value_append(out, (struct tw_value){TW_VALUE_STRING, .data = text, .size = strlen(text)});
}

/* Its text is the argument of one site for each place and level, or each would be a name to keep. */
static const char *restore_message(struct tw_tef_import *import, const struct tw_tef_event *event,
                                   struct tw_tef_item *item)
{
    g_autofree char *word = tw_args_text(event->args, "level");
    g_autofree char *file = tw_args_text(event->args, "file");
    enum tw_level level = TW_LEVEL_INFO;
    tw_level_parse(word != NULL ? word : "", &level);
    g_string_printf(import->key, SITE_KEY ":%u:%u", file != NULL ? file : "",
                    (unsigned)tw_args_unsigned(event->args, "line"), level);
    describe_site(import, event, import->key->str, "%s", level);

    GByteArray *out = g_byte_array_set_size(import->args, 0);
    tw_value_append(out, (struct tw_value){TW_VALUE_MAP, .u = 1});
    put_text(out, "text");
    put_text(out, event->fields[TW_TEF_NAME]);
    item->args = tw_values(out->data, out->len);
    item->kind = TW_TEF_MESSAGE;
    return import->key->str;
}

/* It is the first of the arguments, and is taken out of them. */
static enum tw_flaw take_flaw(struct tw_tef_import *import, struct tw_tef_item *item)
{
    struct tw_value_reader in = item->args;
    uint64_t count = tw_args_enter(&in, TW_VALUE_MAP);
    struct tw_value key;
    if (count == 0 || !tw_value_next(&in, &key) || key.size != strlen(FLAW_KEY) ||
        memcmp(key.data, FLAW_KEY, key.size) != 0) {
        return TW_FLAW_NONE;
    }
    g_autofree char *word = tw_args_text(item->args, FLAW_KEY);
    tw_args_take(&in);
    GByteArray *out = g_byte_array_set_size(import->args, 0);
    tw_value_append(out, (struct tw_value){TW_VALUE_MAP, .u = count - 1});
    g_byte_array_append(out, in.at, (guint)(in.end - in.at));
    item->args = tw_values(out->data, out->len);
    return tw_flaw_of_word(word) == TW_FLAW_UNFINISHED ? TW_FLAW_UNFINISHED : TW_FLAW_CUT;
}

static const char *restore_span(struct tw_tef_import *import, const struct tw_tef_event *event,
                                struct tw_tef_item *item)
{
    const char *const *fields = event->fields;
    enum tw_span_kind kind = tw_span_kind_of_word(fields[TW_TEF_CATEGORY]);
    item->span_kind = kind != TW_SPAN_KIND_COUNT ? kind : TW_SPAN_ZONE;
    item->flaw = take_flaw(import, item);
    GString *key = g_string_assign(import->key, fields[TW_TEF_NAME]);
    if (item->flaw != TW_FLAW_NONE && g_str_has_suffix(key->str, TW_INCOMPLETE_SUFFIX)) {
        g_string_truncate(key, key->len - strlen(TW_INCOMPLETE_SUFFIX));
    }
    if (kind == TW_SPAN_RUNNING) {
        item->thread = tw_tef_row(import->rows, item->offset, TW_TEF_ROW_THREAD, fields[TW_TEF_PROCESS],
                                  fields[TW_TEF_ID]);
        tw_tef_row_set_name(import->rows, item->offset, item->thread, key->str);
        tw_tef_row_use(import->rows, item->thread);
    } else if (kind < TW_SPAN_RUNNING && *fields[TW_TEF_ID] != '\0') {
        g_string_append(g_string_assign(key, "\xff"), fields[TW_TEF_ID]);
    }
    return key->str;
}

const char *tw_tef_exported_restore(struct tw_tef_import *import, const struct tw_tef_event *event,
                                    struct tw_tef_item *item)
{
    const char *category = event->fields[TW_TEF_CATEGORY];
    if (item->kind != TW_TEF_INSTANT) {
        return restore_span(import, event, item);
    }
    if (strcmp(category, "message") == 0) {
        return restore_message(import, event, item);
    }
    return strcmp(category, "flow") != 0 ? event->fields[TW_TEF_NAME]
                                         : NULL; /* the flow's own event follows */
}

void tw_tef_exported_gap(struct tw_tef_job *job, const struct tw_tef_item *item)
{
    g_autofree char *word = tw_args_text(item->args, "cause");
    enum tw_gap_cause cause = tw_gap_cause_of_word(word);
    struct tw_gap gap = {job->run,
                         cause != TW_GAP_CAUSE_COUNT ? cause : TW_GAP_LINK,
                         tw_tef_tick(job, item->start),
                         tw_tef_tick(job, item->end),
                         tw_args_unsigned(item->args, "lost"),
                         .offset = item->offset};
    job->lost += gap.lost;
    job->sink->gap(job->sink, &gap);
}
