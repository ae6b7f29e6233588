/* CTF 1.8: `metadata`, and one stream of all events in time order, with a clock of nanoseconds. Every event
 * spells out its track and its name, for any reader; the ids beside them are for decode/exported. */
#include "analysis/scope.h"
#include "base/sorter.h"
#include "decode/exported/classes.h"
#include "export/args.h"
#include "export/json_text.h"
#include "model/names.h"

#define MAGIC 0xc1fc1fc1u
#define PACKET_EVENTS 256u /* a fixed number, so that the stream's size is known before it is written */

struct __attribute__((packed)) packet_head {
    uint32_t magic;
    uint64_t first, last, content_bits, packet_bits;
};

struct ctf {
    struct tw_export *export;
    struct tw_sorter *sorter;
    GString *event, *text;
    struct tw_sort_key key; /* of `event`. Definitions come before all else */
    GString *track;         /* the row's two fields */
    bool *told_sites;
    int64_t shift, first_ns;
    uint64_t count, size;
};

static void put_u32(GString *out, uint32_t value)
{
    tw_json_raw(out, (const char *)&value, sizeof value);
}

static void put_u64(GString *out, uint64_t value)
{
    tw_json_raw(out, (const char *)&value, sizeof value);
}

/* babeltrace2 2.0 shows an empty string as the one that the field had in an earlier event. So a text of
 * nothing but spaces gets one more, which the importer takes off. */
static void put_text(GString *out, const char *text)
{
    tw_json_raw(out, " ", text[strspn(text, " ")] == '\0');
    tw_json_raw(out, text, strlen(text) + 1);
}

static GString *begin_event(struct ctf *self, enum tw_exported_class cls, int64_t time_ns, int8_t rest)
{
    GString *out = self->event;
    out->len = 0;
    tw_json_raw(out, &(char){(char)cls}, 1);
    put_u64(out, (uint64_t)(time_ns + self->shift));
    if (cls > TW_EXPORTED_SITE) {
        tw_json_raw(out, self->track->str, self->track->len);
        tw_json_raw(out, (const char *)&rest, 1);
    }
    self->key = (struct tw_sort_key){cls > TW_EXPORTED_SITE, time_ns + self->shift, rest};
    return out;
}

static void end_event(struct ctf *self)
{
    const GString *event = self->event;
    memcpy(tw_sorter_add(self->sorter, self->key, (uint32_t)event->len), event->str, event->len);
    self->count++;
    self->size += event->len;
}

static void tell_site(struct ctf *self, tw_id site)
{
    if (site == 0 || site > self->export->overview.site_count || self->told_sites[site]) {
        return;
    }
    self->told_sites[site] = true;
    GString *out = begin_event(self, TW_EXPORTED_SITE, self->first_ns, 0);
    put_u32(out, site);
    put_text(out, tw_export_site_name(self->export, site));
    put_text(out, tw_export_site_file(self->export, site));
    put_u32(out, tw_export_site_line(self->export, site));
    end_event(self);
}

static void on_row(void *context, const struct tw_walk_row *row)
{
    struct ctf *self = context;
    g_autofree char *run = tw_export_run_name(self->export, row->run);
    put_u32(g_string_truncate(self->track, 0), row->number);
    put_text(self->track, row->name);
    GString *out = begin_event(self, TW_EXPORTED_TRACK, self->first_ns, 0);
    tw_json_raw(out, self->track->str, self->track->len);
    put_text(out, row->track != 0 ? tw_track_kind_name(row->kind) : "gaps");
    put_text(out, run);
    end_event(self);
}

static void put_edge(struct ctf *self, const struct tw_walk_span *span, bool is_end)
{
    const struct tw_whole_span *whole = span->whole;
    enum tw_exported_class cls = TW_EXPORTED_SPANS + 2 * whole->kind + is_end;
    GString *out = begin_event(self, cls, is_end ? whole->end_ns : whole->start_ns,
                               is_end ? span->end_rest : span->start_rest);
    put_text(out, span->name);
    put_text(out, tw_flaw_words[whole->flaw]);
    if (!is_end) {
        put_u32(out, whole->label);
        put_text(out, tw_export_pairs_text(self->export, self->text, span->args));
    }
    end_event(self);
}

static void on_span(void *context, const struct tw_walk_span *span)
{
    tell_site(context, span->site);
    put_edge(context, span, false);
}

static void on_span_end(void *context, const struct tw_walk_span *span)
{
    put_edge(context, span, true);
}

static void on_point(void *context, const struct tw_walk_point *point)
{
    struct ctf *self = context;
    const struct tw_event *event = point->event;
    if (event->kind == TW_EVENT_COUNTER) {
        enum tw_exported_class cls = point->value.type == TW_VALUE_DOUBLE ? TW_EXPORTED_REAL_COUNTER
                                     : point->value.type == TW_VALUE_UINT ? TW_EXPORTED_UNSIGNED_COUNTER
                                                                          : TW_EXPORTED_SIGNED_COUNTER;
        put_u64(begin_event(self, cls, point->time_ns, point->rest), point->value.u);
    } else if (event->kind == TW_EVENT_MESSAGE) {
        GString *out = begin_event(self, TW_EXPORTED_MESSAGE, point->time_ns, point->rest);
        put_text(out, point->name);
        put_text(out, tw_level_name(point->level));
        put_text(out, tw_export_site_file(self->export, event->site));
        put_u32(out, tw_export_site_line(self->export, event->site));
    } else if (event->kind == TW_EVENT_FLOW) {
        GString *out = begin_event(self, TW_EXPORTED_FLOW, point->time_ns, point->rest);
        put_text(out, point->name);
        put_text(out, point->flow_id);
        put_text(out, tw_flow_phase_words[point->phase]);
        self->export->losses[TW_LOSS_PLAIN_FLOWS]++;
    } else {
        bool is_sample = event->kind == TW_EVENT_SAMPLE;
        GString *out = begin_event(self, is_sample ? TW_EXPORTED_SAMPLE : TW_EXPORTED_INSTANT, point->time_ns,
                                   point->rest);
        put_text(out, point->name);
        put_text(out, tw_export_pairs_text(self->export, self->text, point->args));
        self->export->losses[TW_LOSS_PLAIN_SAMPLES] += is_sample;
    }
    end_event(self);
}

static void write_metadata(struct tw_export *export)
{
    g_autoptr(GString) text =
        g_string_new("/* CTF 1.8 */\n"
                     "typealias integer { size = 8; align = 8; signed = false; } := uint8_t;\n"
                     "typealias integer { size = 8; align = 8; signed = true; } := int8_t;\n"
                     "typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
                     "typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
                     "typealias integer { size = 64; align = 8; signed = true; } := int64_t;\n"
                     "typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := real_t;\n\n"
                     "trace {\n    major = 1;\n    minor = 8;\n    byte_order = le;\n"
                     "    packet.header := struct { uint32_t magic; };\n};\n\n"
                     "env {\n    tracer_name = \"tracewire\";\n};\n\n"
                     "clock {\n    name = timeline;\n    freq = 1000000000;\n};\n\n"
                     "typealias integer { size = 64; align = 8; signed = false; map = clock.timeline.value; "
                     "} := time_ns;\n\n"
                     "stream {\n"
                     "    packet.context := struct {\n"
                     "        time_ns timestamp_begin; time_ns timestamp_end; uint64_t content_size; "
                     "uint64_t packet_size;\n"
                     "    };\n"
                     "    event.header := struct { uint8_t id; time_ns timestamp; };\n"
                     "};\n");
    for (enum tw_exported_class cls = 0; cls < TW_EXPORTED_CLASS_COUNT; cls++) {
        g_autofree char *name = tw_exported_class_name(cls);
        g_string_append_printf(
            text, "\nevent {\n    name = \"%s\";\n    id = %u;\n    fields := struct { %s };\n};\n", name,
            cls, tw_exported_class_fields(cls));
    }
    tw_export_begin_file(export, "metadata", text->len);
    g_string_append(export->out, text->str);
}

static void write_stream(struct ctf *self)
{
    struct tw_export *export = self->export;
    GString *out = export->out;
    uint64_t packets = (self->count + PACKET_EVENTS - 1) / PACKET_EVENTS;
    tw_export_begin_file(export, "stream", self->size + packets * sizeof(struct packet_head));
    for (; packets > 0 && tw_export_ok(export) && tw_query_goes_on(&export->setup.query, export->err);
         packets--) {
        struct packet_head head = {.magic = MAGIC};
        size_t start = out->len;
        tw_json_raw(out, (const char *)&head, sizeof head);
        struct tw_sorted event;
        for (unsigned i = 0; i < PACKET_EVENTS && tw_sorter_next(self->sorter, &event); i++) {
            head.last = (uint64_t)event.key.time;
            head.first = i == 0 ? head.last : head.first;
            tw_json_raw(out, (const char *)event.bytes, event.size);
        }
        head.content_bits = head.packet_bits = 8 * (out->len - start);
        memcpy(out->str + start, &head, sizeof head);
        tw_export_pass_on(export);
    }
}

static void write_ctf(struct tw_export *export)
{
    g_autoptr(GString) event = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) track = g_string_new(NULL);
    g_autofree bool *told_sites = g_new0(bool, export->overview.site_count + 1);
    struct ctf self = {export,
                       tw_sorter_new("the export", TW_EXPORT_SORT_MEMORY, export->err),
                       event,
                       text,
                       .track = track,
                       .told_sites = told_sites,
                       .shift = tw_export_shift(export),
                       .first_ns = MAX(export->overview.start_ns, export->setup.query.start_ns)};
    tw_export_choose_rate(export);
    put_u64(begin_event(&self, TW_EXPORTED_START, self.first_ns, 0), export->rate);
    end_event(&self);
    tw_walk(export,
            &(struct tw_walker){&self, TW_ALL_SPANS, false, on_row, on_span, on_span_end, .point = on_point});
    write_metadata(export);
    write_stream(&self);
    tw_sorter_free(self.sorter);
}

const struct tw_export_format tw_export_ctf = {"ctf", (const char *const[]){".ctf", "/", NULL},
                                               (const char *const[]){"metadata", "stream", NULL},
                                               .max_text = TW_EXPORT_MAX_TEXT, .write = write_ctf};
