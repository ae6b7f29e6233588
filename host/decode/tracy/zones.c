/* Zones, their sites, and what the client adds to them while they are open. */
#include "decode/tracy/state.h"

#define MAX_NOTE_SIZE (1u << 20)

/* Well within what a trace holds. From there on, names made at run time are arguments, not sites. */
#define MAX_DESCRIBED_SITE (3u << 20)
#define MAX_DESCRIBED_SIZE (64u << 20)

/* What is known of an open zone besides its site. It goes into the end's arguments. */
struct note {
    uint32_t depth, id;
    GString *name, *text;
    GArray *values;
    int32_t colour; /* -1 for none */
};

/* ---- Notes ---- */

static void clear_note(void *item)
{
    struct note *note = item;
    if (note->name != NULL) {
        g_string_free(note->name, TRUE);
    }
    if (note->text != NULL) {
        g_string_free(note->text, TRUE);
    }
    g_clear_pointer(&note->values, g_array_unref);
}

void tw_tracy_zones_clear(struct tw_tracy_lane *lane)
{
    g_clear_pointer(&lane->notes, g_array_unref);
}

static struct note *last_note(const struct tw_tracy_lane *lane)
{
    return &g_array_index(lane->notes, struct note, lane->notes->len - 1);
}

static size_t size_of_note(const struct note *note)
{
    return sizeof *note + (note->name != NULL ? note->name->allocated_len : 0) +
           (note->text != NULL ? note->text->allocated_len : 0) +
           (note->values != NULL ? note->values->len * sizeof(uint64_t) : 0);
}

static struct note *innermost_note(struct tw_tracy_run *run, struct tw_tracy_lane *lane)
{
    if (lane->notes == NULL) {
        lane->notes = g_array_new(FALSE, FALSE, sizeof(struct note));
        g_array_set_clear_func(lane->notes, clear_note);
    }
    if (lane->noted_depth != lane->depth) {
        struct note note = {.depth = lane->depth, .colour = -1};
        g_array_append_val(lane->notes, note);
        lane->noted_depth = lane->depth;
        run->notes_size += sizeof note;
    }
    return last_note(lane);
}

/* NULL if that zone is not open. Zones nest too deep to show long before this search would be slow. */
static struct note *note_with_id(const struct tw_tracy_lane *lane, uint32_t id)
{
    guint count = lane->notes != NULL ? lane->notes->len : 0;
    for (guint i = count; i-- > 0 && count - i <= 4096;) {
        struct note *note = &g_array_index(lane->notes, struct note, i);
        if (note->id == id) {
            return note;
        }
    }
    return NULL;
}

static void set_name(struct tw_tracy_run *run, struct note *note, const GString *name)
{
    run->notes_size -= size_of_note(note);
    note->name = note->name != NULL ? g_string_truncate(note->name, 0) : g_string_new(NULL);
    g_string_append_len(note->name, name->str, (gssize)name->len);
    run->notes_size += size_of_note(note);
}

static void add_to_note(struct tw_tracy_run *run, struct note *note, const struct tw_tracy_item *item)
{
    const uint8_t *fields = item->bytes + 1;
    if (item->layout->op == TW_TRACY_ZONE_NAME) {
        set_name(run, note, run->string);
        return;
    }
    run->notes_size -= size_of_note(note);
    if (item->layout->op == TW_TRACY_ZONE_COLOUR) {
        note->colour = (int32_t)(tw_tracy_u32(fields) & 0xffffff);
    } else if (item->layout->op == TW_TRACY_ZONE_TEXT) {
        if (note->text == NULL) {
            note->text = g_string_new_len(run->string->str, (gssize)run->string->len);
        } else if (note->text->len < MAX_NOTE_SIZE) {
            g_string_append_len(g_string_append_c(note->text, '\n'), run->string->str,
                                (gssize)run->string->len);
        }
    } else {
        uint64_t value = tw_tracy_u64(fields);
        note->values = note->values != NULL ? note->values : g_array_new(FALSE, FALSE, sizeof value);
        if (note->values->len < MAX_NOTE_SIZE / sizeof value) {
            g_array_append_val(note->values, value);
        }
    }
    run->notes_size += size_of_note(note);
}

static void put_member(struct tw_tracy_run *run, const char *key, const GString *text)
{
    tw_tracy_put_text(run, key, strlen(key));
    if (text != NULL) {
        tw_tracy_put_text(run, text->str, text->len);
    }
}

static void put_note(struct tw_tracy_run *run, const struct note *note)
{
    unsigned count =
        (note->name != NULL) + (note->text != NULL) + (note->values != NULL) + (note->colour >= 0);
    if (count > 0) {
        tw_value_append(run->args, (struct tw_value){TW_VALUE_MAP, .u = count});
    }
    if (note->name != NULL) {
        put_member(run, "name", note->name);
    }
    if (note->text != NULL) {
        put_member(run, "text", note->text);
    }
    if (note->values != NULL) {
        put_member(run, "value", NULL);
        if (note->values->len > 1) {
            tw_value_append(run->args, (struct tw_value){TW_VALUE_ARRAY, .u = note->values->len});
        }
        for (guint i = 0; i < note->values->len; i++) {
            uint64_t value = g_array_index(note->values, uint64_t, i);
            tw_value_append(run->args, (struct tw_value){TW_VALUE_UINT, .u = value});
        }
    }
    if (note->colour >= 0) {
        char text[16];
        put_member(run, "colour", NULL);
        tw_tracy_put_text(run, text, (size_t)g_snprintf(text, sizeof text, "#%06x", note->colour));
    }
}

/* ---- Begins and ends ---- */

/* A colour, a line, the function, NUL, the file, NUL, and the name. Rust sends one for every span. */
void tw_tracy_zones_describe(struct tw_tracy_run *run, const struct tw_tracy_item *item)
{
    XXH128_hash_t hash = XXH3_128bits(item->tail, item->tail_size);
    size_t slot = hash.low64 % G_N_ELEMENTS(run->descriptions);
    g_string_truncate(run->described_name, 0);
    if (XXH128_isEqual(run->descriptions[slot].hash, hash)) {
        run->described = run->descriptions[slot].site;
        return;
    }

    g_autofree char *text = g_malloc0(item->tail_size + 8 + 3); /* so that any of the three may be missing */
    memcpy(text, item->tail, item->tail_size);
    char *function = text + 8;
    char *file = function + strlen(function) + 1;
    char *name = file + strlen(file) + 1;
    if (run->has_too_many_sites && name[0] != '\0') {
        g_string_assign(run->described_name, name);
        name[function[0] != '\0' ? 0 : strcspn(name, "{0123456789")] = '\0';
    }
    const struct tw_site site = {
        .name = name[0] != '\0' ? name : function, .file = file, .line = tw_tracy_u32(text + 4)};
    run->described = run->batch.sink->site(run->batch.sink, 0, &site);
    if (run->described_name->len == 0) {
        run->descriptions[slot].hash = hash;
        run->descriptions[slot].site = run->described;
    }
    if (run->described > run->newest_described) {
        run->newest_described = run->described;
        run->described_size += item->tail_size;
    }
    if ((run->described > MAX_DESCRIBED_SITE || run->described_size > MAX_DESCRIBED_SIZE) &&
        !run->has_too_many_sites) {
        run->has_too_many_sites = true;
        tw_tracy_notice(
            run, TW_LEVEL_WARN,
            "more than %u distinct zones, or %u MiB of their names: from here on, a name made at run "
            "time is an argument",
            MAX_DESCRIBED_SITE, MAX_DESCRIBED_SIZE >> 20);
    }
}

static tw_id site_of(struct tw_tracy_run *run, const struct tw_tracy_item *item)
{
    if (item->layout->op == TW_TRACY_BEGIN_DESCRIBED) {
        return run->described;
    }
    uint64_t location = tw_tracy_last_u64(item);
    size_t slot = tw_tracy_site_slot(location);
    run->locations[slot] = location;
    return run->sites[slot] = tw_tracy_names_site(&run->names, location);
}

static void begin_zone(struct tw_tracy_run *run, struct tw_tracy_lane *lane, const struct tw_tracy_item *item,
                       uint64_t time, uint32_t id)
{
    if (item->layout->flags & TW_TRACY_HAS_STACK) {
        tw_value_append(run->args, (struct tw_value){TW_VALUE_MAP, .u = 1});
        tw_tracy_put_stack(run, lane->stack);
    }
    tw_tracy_emit(run, (struct tw_event){.time = time,
                                         .track = lane->track,
                                         .site = site_of(run, item),
                                         .kind = TW_EVENT_ZONE_BEGIN});
    lane->depth++;
    if (id != 0) {
        innermost_note(run, lane)->id = id;
    }
    if (item->layout->op == TW_TRACY_BEGIN_DESCRIBED && run->described_name->len > 0) {
        set_name(run, innermost_note(run, lane), run->described_name);
    }
}

static void close_zone(struct tw_tracy_run *run, struct tw_tracy_lane *lane, uint64_t time,
                       enum tw_event_kind kind)
{
    if (lane->noted_depth == lane->depth) {
        put_note(run, last_note(lane));
        run->notes_size -= size_of_note(last_note(lane));
        g_array_set_size(lane->notes, lane->notes->len - 1);
        lane->noted_depth = lane->notes->len > 0 ? last_note(lane)->depth : 0;
    }
    lane->depth--;
    tw_tracy_emit(run, (struct tw_event){.time = time, .track = lane->track, .kind = kind});
}

/* Where the client says which zone ends, one that ends out of turn does not pass for another. */
static void end_zone(struct tw_tracy_run *run, struct tw_tracy_lane *lane, uint64_t time, uint32_t id)
{
    const struct note *note = id != 0 ? note_with_id(lane, id) : NULL;
    uint32_t depth = id == 0 ? lane->depth : note != NULL ? note->depth : 0;
    if (depth == 0) {
        tw_tracy_emit(run, (struct tw_event){.time = time, .track = lane->track, .kind = TW_EVENT_STRAY_END});
        return;
    }
    while (lane->depth > depth) {
        close_zone(run, lane, time, TW_EVENT_CUT);
        run->crossed_zones++;
    }
    close_zone(run, lane, time, TW_EVENT_ZONE_END);
}

void tw_tracy_zones_show(struct tw_tracy_run *run, const struct tw_tracy_item *item, uint64_t time)
{
    struct tw_tracy_lane *lane = tw_tracy_lane(run);
    enum tw_tracy_op op = item->layout->op;
    uint32_t id = lane->next_id;
    lane->next_id = 0;
    if (op == TW_TRACY_ZONE_ID) {
        lane->next_id = tw_tracy_u32(item->bytes + 1);
    } else if (op == TW_TRACY_BEGIN || op == TW_TRACY_BEGIN_DESCRIBED) {
        begin_zone(run, lane, item, tw_tracy_lane_time(run, lane, time), id);
    } else if (op == TW_TRACY_END) {
        end_zone(run, lane, tw_tracy_lane_time(run, lane, time), id);
    } else if (lane->depth > 0) {
        struct note *note = id != 0 ? note_with_id(lane, id) : innermost_note(run, lane);
        if (note != NULL) {
            add_to_note(run, note, item);
        }
    }
}
