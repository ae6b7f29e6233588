#include "cli/transcript.h"

#include <string.h>

#include "analysis/report.h"
#include "base/decimal.h"
#include "cli/console.h"
#include "cli/text.h"
#include "model/names.h"
#include "model/text.h"

#define TIME_WIDTH 14
#define TRACK_WIDTH 12
#define CACHED_FRAMES 4096
#define WRITE_SIZE (1 << 16)

/* A line that stands between messages: a restart if `restart` is set, otherwise a gap. */
struct interruption {
    bool restart;
    struct tw_gap gap; /* its times are ticks, and only noted ones have them */
    int64_t start_ns, end_ns;
};

/* What stands before and after the text in each line of one site on one track. */
struct line_frame {
    uint64_t printing; /* in which it was made: between them, names may change */
    tw_id site, track;
    GString *text;
    size_t before_size;
};

struct tw_transcript {
    enum tw_level min_level;
    bool json, colour;
    const struct tw_snapshot *snapshot; /* while printing */
    GArray *interruptions;
    guint interruptions_printed;
    GArray *messages; /* of struct tw_event_item, each owning its arguments */
    GString *out, *scratch;
    uint64_t printing;
    struct line_frame frames[CACHED_FRAMES];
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
        [TW_GAP_OVERWRITTEN] = "newer events overwrote these",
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

/* As tw_time, which is too slow for every line. */
static void append_time(GString *out, int64_t ns)
{
    uint64_t size = ns < 0 ? 0 - (uint64_t)ns : (uint64_t)ns;
    size_t width = (ns < 0) + sizeof "0.123456789" - 1;
    for (uint64_t seconds = size / 1000000000; seconds >= 10; seconds /= 10) {
        width++;
    }
    append_spaces(out, width, TIME_WIDTH);
    if (ns < 0) {
        g_string_append_c(out, '-');
    }
    tw_append_decimal(out, size / 1000000000, 0);
    tw_append_decimal(g_string_append_c(out, '.'), size % 1000000000, 9);
}

/* Whether text reads the same on a terminal and in JSON as it does here. */
static bool needs_no_escape(const char *text, size_t size)
{
    bool is_plain = true;
    for (size_t i = 0; i < size; i++) {
        is_plain &= (unsigned char)(text[i] - ' ') <= '~' - ' ' && text[i] != '"' && text[i] != '\\';
    }
    return is_plain;
}

static void append_word(const struct tw_transcript *self, GString *out, const char *word, const char *colour)
{
    g_string_append_printf(out, "  %s%-5s%s  ", self->colour ? colour : "", word,
                           self->colour ? TW_PLAIN : "");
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

static void fill_frame(struct tw_transcript *self, const struct tw_event_item *item, enum tw_level level,
                       struct line_frame *frame)
{
    static const char *const colours[TW_LEVEL_COUNT] = {TW_DIM, TW_DIM, TW_GREEN, TW_YELLOW, TW_RED};
    GString *text = g_string_truncate(frame->text, 0);
    if (self->json) {
        json_t *rest = tw_report_message(self->snapshot, item);
        json_object_del(rest, "time_ns");
        json_object_del(rest, "level");
        json_object_del(rest, "text");
        g_string_printf(text, ", \"level\": \"%s\", \"text\": \"", tw_level_name(level));
        frame->before_size = text->len;
        tw_text_json(g_string_append(text, "\","), rest);
        text->str[frame->before_size + 2] = ' '; /* in place of its opening brace */
        return;
    }
    struct tw_track_info track;
    append_word(self, text, tw_level_name(level), colours[MIN(level, TW_LEVEL_ERROR)]);
    size_t start = text->len;
    tw_text_safe(text, tw_query_track(self->snapshot, item->event.track, &track) ? track.track.name : "");
    append_spaces(text, tw_text_width(text->str + start), TRACK_WIDTH);
    frame->before_size = g_string_append(text, "  ")->len;
    g_string_append_c(text, '\n');
}

static const struct line_frame *frame_for(struct tw_transcript *self, const struct tw_event_item *item,
                                          enum tw_level level)
{
    const struct tw_event *event = &item->event;
    struct line_frame *frame = &self->frames[(event->site + event->track * 389) % CACHED_FRAMES];
    if (frame->printing != self->printing || frame->site != event->site || frame->track != event->track) {
        GString *text = frame->text != NULL ? frame->text : g_string_new(NULL);
        *frame = (struct line_frame){self->printing, event->site, event->track, text, 0};
        fill_frame(self, item, level, frame);
    }
    return frame;
}

/* A timestamp that says more than the time is kept as the message's first value. */
static bool find_timestamp(const struct tw_event *event, const struct tw_site *site, struct tw_value *value)
{
    struct tw_value_reader in = tw_values(event->args, event->args_size);
    return site->arg_count > 0 && strcmp(site->arg_names[0], "timestamp") == 0 &&
           g_str_has_prefix(site->name, "%.0s") && tw_value_next(&in, value) &&
           value->type == TW_VALUE_STRING;
}

static void append_line(struct tw_transcript *self, const struct tw_event_item *item,
                        const struct tw_site *site)
{
    struct tw_value timestamp;
    bool has_timestamp = find_timestamp(&item->event, site, &timestamp);
    GString *text = g_string_truncate(self->scratch, 0);
    if (has_timestamp) {
        g_string_append(g_string_append_len(text, timestamp.data, (gssize)timestamp.size), "  ");
    }
    tw_message_text(text, site->name, item->event.args, item->event.args_size);
    size_t size = text->len;
    while (!self->json && size > 0 && (text->str[size - 1] == '\n' || text->str[size - 1] == '\r')) {
        size--; /* printf habit */
    }
    bool is_plain = needs_no_escape(text->str, size);

    if (!self->json) {
        append_time(self->out, item->time_ns);
    } else if (is_plain && !has_timestamp && item->time_ns >= 0) {
        tw_append_decimal(g_string_append(self->out, "{\"time_ns\": "), (uint64_t)item->time_ns, 0);
    } else {
        json_t *message = tw_report_message(self->snapshot, item);
        if (has_timestamp) {
            json_object_set_new(message, "timestamp", tw_report_text(timestamp.data, timestamp.size));
        }
        tw_text_json(self->out, message);
        return;
    }
    const struct line_frame *frame = frame_for(self, item, site->level);
    g_string_append_len(self->out, frame->text->str, (gssize)frame->before_size);
    if (is_plain) {
        g_string_append_len(self->out, text->str, (gssize)size);
    } else {
        tw_text_safe_bytes(self->out, text->str, size);
    }
    g_string_append_len(self->out, frame->text->str + frame->before_size,
                        (gssize)(frame->text->len - frame->before_size));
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
    append_line(self, item, site);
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
    self->printing++;
    self->interruptions_printed = 0;
    g_array_sort(self->interruptions, compare_interruptions);
}

static void end_printing(struct tw_transcript *self)
{
    print_interruptions(self, NULL);
    g_array_set_size(self->interruptions, 0);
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
        /* A file of a rotation names the runs of earlier files, and holds nothing of them. */
        bool is_here = run.tally.bytes > 0 || run.tally.events > 0 || run.end_ns > run.start_ns;
        if (is_here && !g_hash_table_add(sources, (char *)run.run.source)) {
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
    for (size_t i = 0; i < CACHED_FRAMES; i++) {
        if (transcript->frames[i].text != NULL) {
            g_string_free(transcript->frames[i].text, TRUE);
        }
    }
    g_free(transcript);
}
