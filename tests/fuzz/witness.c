#include "witness.h"

#include <inttypes.h>
#include <xxhash.h>

#include "fuzz.h"
#include "model/value.h"

static struct tw_sink *note(struct tw_sink *sink, enum group group, const char *call, const uint64_t *numbers,
                            size_t count, struct bytes data)
{
    struct witness *self = (struct witness *)sink;
    uint64_t hash = group == BREAKS ? XXH3_64bits(&self->hashes[EVENTS], sizeof hash * (GROUP_COUNT - EVENTS))
                    : group == NOTICES ? 0
                                       : self->hashes[group];
    hash = XXH3_64bits_withSeed(numbers, count * sizeof *numbers, hash);
    self->hashes[group] += data.size > 0 ? XXH3_64bits_withSeed(data.at, data.size, hash) : hash;
    if (self->transcript != NULL) {
        fprintf(self->transcript, "%d %s", group, call);
        for (size_t i = 0; i < count; i++) {
            fprintf(self->transcript, " %" PRIu64, numbers[i]);
        }
        fputc(' ', self->transcript);
        for (size_t i = 0; i < data.size; i++) {
            fprintf(self->transcript, g_ascii_isprint(data.at[i]) ? "%c" : "\\%02x", data.at[i]);
        }
        fputc('\n', self->transcript);
    }
    return self->next;
}

/* Gives the next sink. */
#define NOTE(sink, group, call, data, ...) \
    note(sink, group, call, (const uint64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((uint64_t[]){__VA_ARGS__})), data)

static struct bytes text(const char *string)
{
    return (struct bytes){(const uint8_t *)string, string != NULL ? strlen(string) : 0};
}

void witness_end(struct witness *witness)
{
    const struct tw_tally *tally = &witness->tally;
    NOTE(&witness->sink, BREAKS, "tally", text(""), tally->events, tally->lost, tally->last_tick,
         tally->ragged_ticks);
    witness->tally = (struct tw_tally){0};
}

/* With --newer=1, some values become those of a later release, to make a seed. */
static unsigned newer(unsigned value, bool is_chosen)
{
    return value + (is_chosen && option("newer") != NULL ? 100 : 0);
}

static tw_id on_run(struct tw_sink *sink, const struct tw_run *run)
{
    CHECK(run->ticks_per_second > 0);
    witness_end((struct witness *)sink);
    sink = NOTE(sink, BREAKS, "run", text(run->firmware), run->ticks_per_second, run->first_tick);
    return sink->run(sink, run);
}

static void on_clock(struct tw_sink *sink, tw_id run, const struct tw_clock_point *point)
{
    sink = NOTE(sink, CLOCKS, "clock", text(""), run, point->tick, (uint64_t)point->ns, point->error_ns);
    sink->clock(sink, run, point);
}

static tw_id on_track(struct tw_sink *sink, tw_id id, const struct tw_track *track)
{
    note_outcome(100 + track->kind * TW_AS_COUNT + track->role);
    sink = NOTE(sink, TRACKS, "track", text(track->name), id, track->run, track->kind, track->handle,
                track->generation, track->parent, track->role, track->lane);
    struct tw_track copy = *track;
    copy.kind = newer(track->kind, track->name != NULL && strlen(track->name) % 3 == 0);
    copy.role = newer(track->role, track->name != NULL && strlen(track->name) % 3 == 1);
    return sink->track(sink, id, &copy);
}

static tw_id on_site(struct tw_sink *sink, tw_id id, const struct tw_site *site)
{
    for (uint32_t i = 0; i < site->arg_count; i++) {
        NOTE(sink, SITES, "argument", text(site->arg_names[i]), i);
    }
    NOTE(sink, SITES, "file", text(site->file), site->line);
    sink = NOTE(sink, SITES, "site", text(site->name), id, site->level);
    struct tw_site copy = *site;
    copy.level = newer(site->level, true);
    return sink->site(sink, id, &copy);
}

static void on_events(struct tw_sink *sink, const struct tw_event *events, size_t count)
{
    for (const struct tw_event *event = events; event < events + count; event++) {
        uint32_t size = ((struct witness *)sink)->skips_args ? 0 : event->args_size;
        struct tw_value_reader args = tw_values(event->args, size);
        for (struct tw_value value; args.at != args.end;) {
            CHECK(tw_value_next(&args, &value));
        }
        CHECK(event->kind < TW_EVENT_KIND_COUNT && event->track != 0);
        note_outcome(1 + event->kind);
        NOTE(sink, EVENTS + event->track % (GROUP_COUNT - EVENTS), "event",
             ((struct bytes){event->args, size}), event->time, event->kind, event->track, event->site);
    }
    sink = ((struct witness *)sink)->next;
    sink->events(sink, events, count);
}

static void on_gap(struct tw_sink *sink, const struct tw_gap *gap)
{
    note_outcome(50 + gap->cause);
    sink = NOTE(sink, BREAKS, "gap", text(""), gap->run, gap->cause, gap->start, gap->end, gap->lost,
                gap->offset, gap->lane);
    struct tw_gap copy = *gap;
    copy.cause = newer(gap->cause, true);
    sink->gap(sink, &copy);
}

static void on_notice(struct tw_sink *sink, const struct tw_notice *notice)
{
    sink = NOTE(sink, NOTICES, "notice", text(notice->text), notice->run, notice->level, notice->offset);
    sink->notice(sink, notice);
}

static void on_tally(struct tw_sink *sink, tw_id run, const struct tw_tally *tally)
{
    struct witness *self = (struct witness *)sink;
    self->tally = *tally;
    self->next->tally(self->next, run, tally);
}

static void on_document(struct tw_sink *sink, const char *name, const char *json_text)
{
    sink = ((struct witness *)sink)->next;
    sink->document(sink, name, json_text);
}

void witness_start(struct witness *witness, struct tw_sink *next, FILE *transcript)
{
    *witness = (struct witness){.sink = {on_run, on_clock, on_track, on_site, on_events, on_gap, on_notice,
                                         on_tally, on_document, false},
                                .next = next,
                                .transcript = transcript};
}
