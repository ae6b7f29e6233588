#include "export/args.h"

#include <math.h>

#include "decode/tef/args.h"
#include "export/json_text.h"
#include "model/kernel.h"
#include "model/names.h"
#include "model/text.h"

static void put_text(GByteArray *out, const char *text, size_t size)
{
    tw_value_append(out, (struct tw_value){TW_VALUE_STRING, .data = text, .size = size});
}

static void put_word(GByteArray *out, const char *text)
{
    put_text(out, text, strlen(text));
}

static void put_value(GByteArray *out, struct tw_value_reader value)
{
    g_byte_array_append(out, value.at, (guint)(value.end - value.at));
}

/* `first`, unless it is 0, and then the sites of an array. */
static void put_stack(struct tw_export *export, tw_id first, struct tw_value_reader in)
{
    uint64_t count = tw_args_enter(&in, TW_VALUE_ARRAY);
    count = MIN(count, (uint64_t)(in.end - in.at));
    tw_value_append(export->args, (struct tw_value){TW_VALUE_ARRAY, .u = count + (first != 0)});
    if (first != 0) {
        put_word(export->args, tw_export_site_name(export, first));
    }
    for (struct tw_value site; count > 0; count--) {
        bool is_site = tw_value_next(&in, &site) && site.type == TW_VALUE_UINT && site.u <= UINT32_MAX;
        put_word(export->args, tw_export_site_name(export, is_site ? (tw_id)site.u : 0));
    }
}

static bool names(const struct tw_site *site, const char *name)
{
    for (uint32_t i = 0; site != NULL && i < site->arg_count; i++) {
        if (strcmp(site->arg_names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

/* An end's argument must not hide one of `begin`'s. */
static void put_key(GByteArray *out, const char *name, uint32_t index, bool is_end,
                    const struct tw_site *begin)
{
    if (*name != '\0' && !names(begin, name)) {
        put_word(out, name);
        return;
    }
    const char *suffix = is_end ? " (end)" : "";
    g_autofree char *key =
        *name != '\0' ? g_strconcat(name, suffix, NULL) : g_strdup_printf("arg%u%s", index + 1, suffix);
    put_word(out, key);
}

static uint64_t put_members(GByteArray *out, struct tw_value_reader map)
{
    uint64_t count = 0;
    g_autoptr(GString) key = g_string_new(NULL);
    for (uint64_t left = tw_args_enter(&map, TW_VALUE_MAP);
         left > 0 && tw_value_text(g_string_truncate(key, 0), &map) && map.at < map.end; left--, count++) {
        put_text(out, key->str, key->len);
        put_value(out, tw_args_take(&map));
    }
    return count;
}

static uint64_t put_args(struct tw_export *export, const struct tw_event *event, const struct tw_event *begin)
{
    static const struct tw_site blank = {.name = ""};
    const struct tw_site *site = tw_query_site(export->snapshot, event->site);
    const struct tw_site *begin_site = begin != NULL ? tw_query_site(export->snapshot, begin->site) : NULL;
    struct tw_track_info info;
    enum tw_track_role role =
        tw_query_track(export->snapshot, event->track, &info) ? info.track.role : TW_AS_NONE;
    site = site != NULL ? site : &blank;

    uint64_t count = 0;
    struct tw_value_reader in = tw_values(event->args, event->args_size);
    for (uint32_t i = 0;; i++) {
        struct tw_value first;
        struct tw_value_reader ahead = in;
        if (!tw_value_next(&ahead, &first)) {
            return count;
        }
        struct tw_value_reader value = tw_args_take(&in);
        const char *name = i < site->arg_count ? site->arg_names[i] : "";
        if (i == site->arg_count && first.type == TW_VALUE_MAP) {
            count += put_members(export->args, value);
        } else if (role > TW_AS_IDLE && first.type == TW_VALUE_UINT && first.u <= UINT32_MAX &&
                   g_str_has_suffix(name, TW_TRACK_ARG_SUFFIX)) {
            put_text(export->args, name, strlen(name) - strlen(TW_TRACK_ARG_SUFFIX));
            put_word(export->args, tw_export_track_name(export, (tw_id)first.u));
            count++;
        } else if (role <= TW_AS_IDLE || first.type != TW_VALUE_NULL) {
            put_key(export->args, name, i, begin != NULL, begin_site);
            if (role == TW_AS_HEAP && i == TW_BLOCK_ARG_STACK && first.type == TW_VALUE_ARRAY) {
                put_stack(export, 0, value);
            } else {
                put_value(export->args, value);
            }
            count++;
        }
    }
}

struct tw_pairs tw_export_args(struct tw_export *export, const struct tw_event *event,
                               const struct tw_event *end)
{
    GByteArray *out = g_byte_array_set_size(export->args, 0);
    uint64_t count = 1;
    if (event->kind == TW_EVENT_SAMPLE) {
        put_word(out, "stack");
        put_stack(export, event->site, tw_values(event->args, event->args_size));
    } else {
        count = put_args(export, event, NULL);
        count += end != NULL && end->args_size > 0 ? put_args(export, end, event) : 0;
    }
    return (struct tw_pairs){tw_values(out->data, out->len), count};
}

struct tw_pairs tw_export_gap_args(struct tw_export *export, const struct tw_gap_item *gap)
{
    GByteArray *out = g_byte_array_set_size(export->args, 0);
    put_word(out, "cause");
    put_word(out, tw_gap_cause_name(gap->cause));
    put_word(out, "lost");
    tw_value_append(out, (struct tw_value){TW_VALUE_UINT, .u = gap->lost});
    return (struct tw_pairs){tw_values(out->data, out->len), 2};
}

const char *tw_export_value_text(struct tw_export *export, GString *out, struct tw_value_reader *in)
{
    if (!tw_value_text(g_string_truncate(out, 0), in)) {
        in->at = in->end;
    }
    return tw_export_clean(export, out);
}

const char *tw_export_pairs_text(struct tw_export *export, GString *out, struct tw_pairs pairs)
{
    g_string_truncate(out, 0);
    for (uint64_t i = 0; i < pairs.count; i++) {
        tw_value_text(g_string_append(out, i > 0 ? ", " : ""), &pairs.in);
        tw_value_text(g_string_append_c(out, '='), &pairs.in);
    }
    export->losses[TW_LOSS_TEXT_ARGS] += pairs.count > 0;
    return pairs.count > 0 ? tw_export_clean(export, out) : "";
}

void tw_export_number(GString *out, const struct tw_value *value)
{
    if (value->type == TW_VALUE_UINT) {
        tw_json_uint(out, value->u);
    } else if (value->type == TW_VALUE_INT) {
        tw_json_int(out, value->i);
    } else if (fabs(value->f) < 0x1p53 && value->f == trunc(value->f)) {
        tw_json_int(out, (int64_t)value->f);
    } else {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(text, sizeof text, "%.15g", value->f);
        g_string_append(
            out, g_ascii_strtod(text, NULL) == value->f ? text : g_ascii_dtostr(text, sizeof text, value->f));
    }
}

void tw_export_json_name(GString *out, const char *name, enum tw_flaw flaw)
{
    TW_JSON_LITERAL(out, "\"");
    tw_json_escaped(out, name, strlen(name));
    if (flaw != TW_FLAW_NONE) {
        TW_JSON_LITERAL(out, TW_INCOMPLETE_SUFFIX);
    }
    TW_JSON_LITERAL(out, "\"");
}

void tw_export_decimal(GString *out, int64_t value, uint64_t unit, int decimals)
{
    uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    if (value < 0) {
        TW_JSON_LITERAL(out, "-");
    }
    tw_json_uint(out, size / unit);
    if (size % unit != 0) {
        char *point = tw_json_room(out, (size_t)decimals + 1);
        *point = '.';
        size %= unit;
        for (int i = decimals; i > 0; i--, size /= 10) {
            point[i] = (char)('0' + size % 10);
        }
        tw_json_commit(out, point + decimals + 1);
    }
}
