#include "cli/transcript.h"

#include <string.h>

#include "analysis/report.h"
#include "cli/console.h"
#include "cli/text.h"
#include "model/names.h"
#include "model/text.h"

#define TIME_WIDTH 14
#define TRACK_WIDTH 12
#define CACHED_TRACKS 32
#define WRITE_SIZE (1 << 16)

/* A line that stands between messages: a restart if `restart` is set, otherwise a gap. */
struct interruption {
    bool restart;
    struct tw_gap gap; /* its times are ticks, and only noted ones have them */
    int64_t start_ns, end_ns;
};

struct columns {
    tw_id track;
    GString *text; /* may be NULL */
};

struct tw_transcript {
    enum tw_level min_level;
    bool json, colour;
    const struct tw_snapshot *snapshot; /* while printing */
    GArray *interruptions;
    guint interruptions_printed;
    GArray *messages; /* of struct tw_event_item, each owning its arguments */
    GString *out, *scratch;
    struct columns columns[CACHED_TRACKS][TW_LEVEL_COUNT]; /* while printing: tracks may be renamed */
};

/* ---- Lines ---- */

char *tw_gap_text(enum tw_gap_cause cause, uint64_t lost)
{
    static const char *const causes[TW_GAP_CAUSE_COUNT] = {
        [TW_GAP_JOINED] = "the target was already running",
        [TW_GAP_DROPPED] = "the target dropped events",
        [TW_GAP_LINK] = "bytes were lost or damaged on the link",
        [TW_GAP_CLOCK] = "the time that passed is not known",
        [TW_GAP_FILE] = "the file is damaged",
        [TW_GAP_UNPAIRED] = "the traced program left out an end",
        [TW_GAP_STOPPED] = "recording was stopped",
        [TW_GAP_OVERWRITTEN] = "the black box overwrote these events",
    };
    const char *why = (unsigned)cause < TW_GAP_CAUSE_COUNT ? causes[cause] : "the cause is unknown";
    return lost > 0 ? g_strdup_printf("%s; %s lost", why, tw_count_of(lost, "event").text) : g_strdup(why);
}

static void write_out(struct tw_transcript *self)
{
    if (self->out->len > 0) {
        tw_console_write(TW_STDOUT, self->out);
        self->out = g_string_new(NULL);
    }
}

static void append_spaces(GString *out, size_t width, size_t to)
{
    static const char spaces[] = "                ";
    g_string_append_len(out, spaces, width < to ? (gssize)(to - width) : 0);
}

static void append_time(GString *out, int64_t ns)
{
    struct tw_number time = tw_time(ns);
    size_t size = strlen(time.text);
    append_spaces(out, size, TIME_WIDTH);
    g_string_append_len(out, time.text, (gssize)size);
}

static void append_word(const struct tw_transcript *self, GString *out, const char *word, const char *colour)
{
    g_string_append_printf(out, "  %s%-5s%s  ", self->colour ? colour : "", word, self->colour ? TW_PLAIN : "");
}

static void print_interruption(struct tw_transcript *self, const struct interruption *item)
{
    if (item->restart) {
        g_string_printf(self->scratch, "the target restarted; run %u begins", item->gap.run);
    } else {
        g_autofree char *text = tw_gap_text(item->gap.cause, item->gap.lost);
        int64_t ns = item->end_ns - item->start_ns;
        struct tw_number length = tw_duration(ns);
        g_string_printf(self->scratch, "gap%s%s: %s", ns > 0 ? " of " : "", ns > 0 ? length.text : "", text);
    }
    if (self->json) {
        write_out(self);
        tw_say("at %s s: %s", tw_time(item->start_ns).text, self->scratch->str);
    } else {
        append_time(self->out, item->start_ns);
        append_word(self, self->out, "-----", TW_MAGENTA);
        g_string_append_printf(self->out, "%s\n", self->scratch->str);
    }
}

/* A loss starts at the last event that was kept, so a message of that very time stands before it. */
static bool stands_before(const struct interruption *item, int64_t message_ns)
{
    bool opens_run = item->restart || item->gap.cause == TW_GAP_JOINED;
    return item->start_ns < message_ns || (opens_run && item->start_ns == message_ns);
}

static void print_interruptions(struct tw_transcript *self, const struct tw_event_item *before)
{
    for (; self->interruptions_printed < self->interruptions->len; self->interruptions_printed++) {
        const struct interruption *item =
            &g_array_index(self->interruptions, struct interruption, self->interruptions_printed);
        if (before != NULL && !stands_before(item, before->time_ns)) {
            break;
        }
        print_interruption(self, item);
    }
}

/* The level and the track, as they stand in a line. */
static const GString *columns_for(struct tw_transcript *self, tw_id track_id, enum tw_level level)
{
    static const char *const colours[TW_LEVEL_COUNT] = {TW_DIM, TW_DIM, TW_GREEN, TW_YELLOW, TW_RED};
    level = MIN(level, TW_LEVEL_ERROR);
    struct columns *columns = &self->columns[track_id % CACHED_TRACKS][level];
    if (columns->text == NULL || columns->track != track_id) {
        struct tw_track_info track;
        GString *text = columns->text != NULL ? g_string_truncate(columns->text, 0) : g_string_new(NULL);
        append_word(self, text, tw_level_name(level), colours[level]);
        size_t start = text->len;
        tw_text_safe(text, tw_query_track(self->snapshot, track_id, &track) ? track.track.name : "");
        append_spaces(text, tw_text_width(text->str + start), TRACK_WIDTH);
        *columns = (struct columns){track_id, g_string_append(text, "  ")};
    }
    return columns->text;
}

static void forget_columns(struct tw_transcript *self)
{
    for (size_t track = 0; track < CACHED_TRACKS; track++) {
        for (size_t level = 0; level < TW_LEVEL_COUNT; level++) {
            GString *text = g_steal_pointer(&self->columns[track][level].text);
            if (text != NULL) {
                g_string_free(text, TRUE);
            }
        }
    }
}

/* A timestamp that says more than the time is kept as the message's first value. */
static bool find_timestamp(const struct tw_event *event, const struct tw_site *site, struct tw_value *value)
{
    struct tw_value_reader in = tw_values(event->args, event->args_size);
    return site->arg_count > 0 && strcmp(site->arg_names[0], "timestamp") == 0 &&
           g_str_has_prefix(site->name, "%.0s") && tw_value_next(&in, value) && value->type == TW_VALUE_STRING;
}

static void append_json(struct tw_transcript *self, const struct tw_event_item *item, const struct tw_site *site)
{
    json_t *message = tw_report_message(self->snapshot, item);
    struct tw_value timestamp;
    if (find_timestamp(&item->event, site, &timestamp)) {
        json_object_set_new(message, "timestamp", tw_report_text(timestamp.data, timestamp.size));
    }
    tw_text_json(self->out, message);
}

static void append_message(struct tw_transcript *self, const struct tw_event_item *item,
                           const struct tw_site *site)
{
    const GString *columns = columns_for(self, item->event.track, site->level);
    append_time(self->out, item->time_ns);
    g_string_append_len(self->out, columns->str, (gssize)columns->len);

    GString *text = g_string_truncate(self->scratch, 0);
    struct tw_value timestamp;
    if (find_timestamp(&item->event, site, &timestamp)) {
        g_string_append(g_string_append_len(text, timestamp.data, (gssize)timestamp.size), "  ");
    }
    tw_message_text(text, site->name, item->event.args, item->event.args_size);
    size_t size = text->len;
    while (size > 0 && (text->str[size - 1] == '\n' || text->str[size - 1] == '\r')) { /* printf habit */
        size--;
    }
    tw_text_safe_bytes(self->out, text->str, size);
    g_string_append_c(self->out, '\n');
}

static bool print_message(void *context, const struct tw_event_item *item)
{
    static const struct tw_site unknown = {.name = "(unknown message)", .level = TW_LEVEL_INFO};
    struct tw_transcript *self = context;
    const struct tw_site *site = tw_query_site(self->snapshot, item->event.site);
    site = site != NULL ? site : &unknown;
    if (site->level < self->min_level) {
        return true;
    }
    print_interruptions(self, item);
    if (self->json) {
        append_json(self, item, site);
    } else {
        append_message(self, item, site);
    }
    if (self->out->len >= WRITE_SIZE) {
        write_out(self);
    }
    return !tw_console_is_gone();
}

/* ---- Merging messages with interruptions; g_array_sort is stable ---- */

static int compare_ns(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_interruptions(const void *a, const void *b)
{
    return compare_ns(((const struct interruption *)a)->start_ns, ((const struct interruption *)b)->start_ns);
}

static int compare_messages(const void *a, const void *b)
{
    return compare_ns(((const struct tw_event_item *)a)->time_ns, ((const struct tw_event_item *)b)->time_ns);
}

static void begin_printing(struct tw_transcript *self, const struct tw_snapshot *snapshot)
{
    self->snapshot = snapshot;
    self->interruptions_printed = 0;
    g_array_sort(self->interruptions, compare_interruptions);
}

static void end_printing(struct tw_transcript *self)
{
    print_interruptions(self, NULL);
    g_array_set_size(self->interruptions, 0);
    forget_columns(self);
    write_out(self);
}

/* ---- A whole trace ---- */

static void collect_gap(void *context, const struct tw_gap_item *gap)
{
    struct interruption item = {false, {.cause = gap->cause, .lost = gap->lost}, gap->start_ns, gap->end_ns};
    g_array_append_val(((struct tw_transcript *)context)->interruptions, item);
}

bool tw_transcript_print_trace(struct tw_transcript *transcript, const struct tw_snapshot *snapshot,
                               struct tw_error *err)
{
    const struct tw_query query = {snapshot, INT64_MIN, INT64_MAX, NULL};
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    for (tw_id id = 1; id <= overview.run_count; id++) {
        struct tw_run_info run;
        if (!tw_query_run(snapshot, id, &run)) {
            continue; /* its definition was in a damaged part of the file */
        }
        if (!g_hash_table_add(sources, (char *)run.run.source)) {
            struct interruption restart = {true, {.run = id}, run.start_ns, run.start_ns};
            g_array_append_val(transcript->interruptions, restart);
        }
        if (!tw_query_gaps(&query, id, 0, collect_gap, transcript, err)) {
            return false;
        }
    }
    const struct tw_event_filter filter = {.kinds = 1U << TW_EVENT_MESSAGE,
                                           .min_level = transcript->min_level};
    begin_printing(transcript, snapshot);
    bool ok = tw_query_events(&query, &filter, print_message, transcript, err);
    end_printing(transcript);
    return ok;
}

/* ---- As things come ---- */

void tw_transcript_note_events(struct tw_transcript *transcript, const struct tw_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (events[i].kind == TW_EVENT_MESSAGE) {
            struct tw_event_item item = {.event = events[i]};
            item.event.args = g_memdup2(events[i].args, events[i].args_size);
            g_array_append_val(transcript->messages, item);
        }
    }
}

void tw_transcript_note_gap(struct tw_transcript *transcript, const struct tw_gap *gap)
{
    struct interruption item = {.gap = *gap};
    g_array_append_val(transcript->interruptions, item);
}

void tw_transcript_note_restart(struct tw_transcript *transcript, tw_id run)
{
    struct interruption item = {.restart = true, .gap.run = run};
    g_array_append_val(transcript->interruptions, item);
}

void tw_transcript_print_noted(struct tw_transcript *transcript, const struct tw_snapshot *snapshot)
{
    for (guint i = 0; i < transcript->interruptions->len; i++) {
        struct interruption *item = &g_array_index(transcript->interruptions, struct interruption, i);
        struct tw_run_info run;
        if (item->restart && tw_query_run(snapshot, item->gap.run, &run)) {
            item->start_ns = item->end_ns = run.start_ns;
        } else {
            item->start_ns = tw_query_time(snapshot, item->gap.run, item->gap.start);
            item->end_ns = tw_query_time(snapshot, item->gap.run, item->gap.end);
        }
    }
    GArray *messages = transcript->messages;
    for (guint i = 0; i < messages->len; i++) {
        struct tw_event_item *item = &g_array_index(messages, struct tw_event_item, i);
        struct tw_track_info track;
        if (tw_query_track(snapshot, item->event.track, &track)) {
            item->time_ns = tw_query_time(snapshot, track.track.run, item->event.time);
        }
    }
    g_array_sort(messages, compare_messages);

    begin_printing(transcript, snapshot);
    for (guint i = 0; i < messages->len; i++) {
        print_message(transcript, &g_array_index(messages, struct tw_event_item, i));
    }
    end_printing(transcript);
    g_array_set_size(messages, 0);
}

static void free_arguments(void *item)
{
    g_free((void *)((struct tw_event_item *)item)->event.args);
}

struct tw_transcript *tw_transcript_new(enum tw_level min_level, bool json)
{
    struct tw_transcript *transcript = g_new(struct tw_transcript, 1);
    *transcript = (struct tw_transcript){
        .min_level = min_level,
        .json = json,
        .colour = tw_console_has_colour(TW_STDOUT),
        .interruptions = g_array_new(FALSE, FALSE, sizeof(struct interruption)),
        .messages = g_array_new(FALSE, FALSE, sizeof(struct tw_event_item)),
        .out = g_string_new(NULL),
        .scratch = g_string_new(NULL),
    };
    g_array_set_clear_func(transcript->messages, free_arguments);
    return transcript;
}

void tw_transcript_free(struct tw_transcript *transcript)
{
    g_array_unref(transcript->interruptions);
    g_array_unref(transcript->messages);
    g_string_free(transcript->out, TRUE);
    g_string_free(transcript->scratch, TRUE);
    g_free(transcript);
}
