#include "decode/black_box/present.h"

#include <inttypes.h>

#include "decode/black_box/black_box.h"
#include "decode/black_box/replay.h"
#include "decode/native/native.h"
#include "symbols/code.h"
#include "symbols/sites.h"

#define INTO_THE_CALL 2 /* bytes back from a return address */

/* Stands between the native decoder, which counts bytes of frames that never existed, and the real sink. */
struct presenter {
    struct tw_sink sink;
    const struct tw_decoder_setup *setup;
    const struct tw_box_image *image;
    bool is_damaged;
    tw_id run;
};

static struct tw_sink *outer(struct tw_sink *sink)
{
    return ((struct presenter *)sink)->setup->sink;
}

static tw_id on_run(struct tw_sink *sink, const struct tw_run *run)
{
    return ((struct presenter *)sink)->run = outer(sink)->run(outer(sink), run);
}

static void on_clock(struct tw_sink *sink, tw_id run, const struct tw_clock_point *point)
{
    outer(sink)->clock(outer(sink), run, point);
}

static tw_id on_track(struct tw_sink *sink, tw_id id, const struct tw_track *track)
{
    return outer(sink)->track(outer(sink), id, track);
}

static tw_id on_site(struct tw_sink *sink, tw_id id, const struct tw_site *site)
{
    return outer(sink)->site(outer(sink), id, site);
}

static void on_events(struct tw_sink *sink, const struct tw_event *events, size_t count)
{
    outer(sink)->events(outer(sink), events, count);
}

static void on_gap(struct tw_sink *sink, const struct tw_gap *given)
{
    const struct presenter *presenter = (struct presenter *)sink;
    struct tw_gap gap = *given;
    gap.offset = presenter->image->offset;
    if (gap.cause == TW_GAP_LINK && !presenter->is_damaged) {
        gap.cause = TW_GAP_OVERWRITTEN;
    }
    outer(sink)->gap(outer(sink), &gap);
}

static void on_notice(struct tw_sink *sink, const struct tw_notice *given)
{
    struct tw_notice notice = *given;
    notice.offset = ((struct presenter *)sink)->image->offset;
    outer(sink)->notice(outer(sink), &notice);
}

static void on_tally(struct tw_sink *sink, tw_id run, const struct tw_tally *given)
{
    struct tw_tally tally = *given;
    tally.bytes = ((struct presenter *)sink)->image->known_size;
    outer(sink)->tally(outer(sink), run, &tally);
}

static void on_document(struct tw_sink *sink, const char *name, const char *json_text)
{
    outer(sink)->document(outer(sink), name, json_text);
}

__attribute__((format(printf, 3, 4))) static void tell(struct presenter *presenter, enum tw_level level,
                                                       const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    on_notice(&presenter->sink, &(struct tw_notice){presenter->run, level, 0, text});
}

/* What a trigger's macro was given as its name, out of the format of its message. */
static char *name_in(const char *format, uint32_t trigger)
{
    const char *end = trigger == TW_BOX_OVERRUN ? g_strrstr(format, " overran") : NULL;
    const char *colon = trigger == TW_BOX_CALL ? strstr(format, ": ") : NULL;
    return end != NULL ? g_strndup(format, (gsize)(end - format))
                       : g_strdup(colon != NULL ? colon + 2 : format);
}

/* With the function and line of the instruction that is `back` bytes before it. */
static void append_address(GString *text, const struct tw_sites *sites, uint32_t address, uint32_t back)
{
    g_string_append_printf(text, "0x%08x", address);
    struct tw_code_place place = {0};
    if (sites != NULL && address >= back) {
        place = tw_code_place(tw_sites_code(sites), address - back);
    }
    if (place.name != NULL && place.line != 0) {
        g_string_append_printf(text, " (%s, %s:%u)", place.name, place.file, place.line);
    } else if (place.name != NULL) {
        g_string_append_printf(text, " (%s)", place.name);
    }
}

static void tell_of_trigger(struct presenter *presenter, const struct tw_box_contents *contents,
                            const struct tw_sites *sites)
{
    const struct tw_box_header *header = tw_box_header_of(presenter->image);
    const struct tw_firmware_site *site =
        sites != NULL ? tw_sites_find(sites, TW_TAG_LOG, header->site) : NULL;
    g_autofree char *name =
        site != NULL ? name_in(site->site.name, header->trigger) : g_strdup_printf("site %u", header->site);
    double hz = MAX(header->label.clock_hz, 1);

    g_autoptr(GString) text = g_string_new("the black box was triggered");
    if (header->trigger == TW_BOX_FAULT) {
        g_string_append(text, " by a fault at ");
        append_address(text, sites, header->details[0], 0);
        g_string_append(text, ", with return address ");
        append_address(text, sites, header->details[1], INTO_THE_CALL);
    } else if (header->trigger == TW_BOX_OVERRUN) {
        g_string_append_printf(text, " by the zone \"%s\", which took %.3f us of a budget of %.3f us", name,
                               1e6 * header->details[0] / hz, 1e6 * header->details[1] / hz);
    } else {
        g_string_append_printf(text, " by the call \"%s\"", name);
    }
    if (site != NULL) {
        g_string_append_printf(text, ", in %s:%u", site->site.file, site->site.line);
    }
    if (contents->trigger_time != 0) {
        g_string_append_printf(text, ", when the target's clock read %.6f s",
                               (double)contents->trigger_time / hz);
    }
    tell(presenter, header->trigger == TW_BOX_FAULT ? TW_LEVEL_ERROR : TW_LEVEL_WARN, "%s%s", text->str,
         header->state == TW_BOX_FROZEN ? ", and froze"
         : header->state == TW_BOX_FULL ? ", and froze when it was full"
                                        : ", but had not yet frozen");
}

static void tell_of_box(struct presenter *presenter, const struct tw_box_contents *contents,
                        const struct tw_sites *sites)
{
    const struct tw_box_image *image = presenter->image;
    const struct tw_box_header *header = tw_box_header_of(image);
    if (header->trigger != TW_BOX_NO_TRIGGER && tw_box_has(image, 0, sizeof *header)) {
        tell_of_trigger(presenter, contents, sites);
    } else if (header->state == TW_BOX_FULL) {
        tell(presenter, TW_LEVEL_INFO, "the black box froze when it was full");
    }

    if (image->known_size < image->size) {
        tell(presenter, TW_LEVEL_WARN,
             "only %u of the black box's %u bytes are here, so any of its events may be missing, the newest "
             "too",
             image->known_size, image->size);
    } else if (presenter->run == 0) {
        tell(presenter, TW_LEVEL_INFO, "the black box is empty");
    }
    if (contents->damaged_blocks > 0) {
        tell(presenter, TW_LEVEL_WARN,
             "%u of the black box's blocks are damaged; something has written over them",
             contents->damaged_blocks);
    }
    if (contents->doubtful_events > 0) {
        tell(presenter, TW_LEVEL_INFO,
             "a last event is left out, as a running target may not yet have written its argument that reads "
             "0; "
             "if the target stood still, add --target-was halted");
    }
    if (contents->has_lapsed) {
        tell(presenter, TW_LEVEL_WARN,
             "the target lost count of its clock's wraps, so a pause may be shown too short by whole wraps; "
             "call "
             "tw_tick() at least twice in each");
    }
}

static bool check_firmware(const struct tw_box_image *image, const struct tw_decoder_setup *setup,
                           const struct tw_sites *sites, struct tw_error *err)
{
    uint32_t firmware = tw_box_header_of(image)->label.firmware;
    return sites == NULL || tw_sites_firmware_id(sites) == firmware ||
           tw_fail(err, TW_ERR_MISMATCH,
                   "%s: byte %" PRIu64
                   ": the black box was written by firmware %07x, but %s is firmware %07x; give "
                   "the ELF that was running then",
                   setup->source, image->offset, firmware, setup->elf_path, tw_sites_firmware_id(sites));
}

static bool decode(struct presenter *presenter, const struct tw_box_contents *contents, bool is_at_rest,
                   struct tw_error *err)
{
    const struct tw_decoder_setup inner = {
        .source = presenter->setup->source, .elf_path = presenter->setup->elf_path, .sink = &presenter->sink};
    struct tw_decoder *native = tw_native_open_as(tw_black_box_format.name, &inner, err);
    if (native == NULL) {
        return false;
    }
    bool ok = tw_box_replay(contents, tw_box_header_of(presenter->image),
                            is_at_rest && !presenter->is_damaged, native, err);
    native->free(native);
    return ok;
}

bool tw_box_present(const struct tw_box_image *image, bool was_halted, const struct tw_decoder_setup *setup,
                    bool *has_run, struct tw_error *err)
{
    const struct tw_box_header *header = tw_box_header_of(image);
    if (header->label.version > TW_BOX_VERSION) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "%s: byte %" PRIu64
                       ": black box version %u, but this build reads up to %u; update the host tools",
                       setup->source, image->offset, header->label.version, TW_BOX_VERSION);
    }
    bool is_at_rest = was_halted || image->was_sent || header->state != TW_BOX_RECORDING;
    struct tw_box_contents contents;
    if (!tw_box_contents_read(&contents, image, is_at_rest)) {
        return tw_fail(err, TW_ERR_CORRUPT,
                       "%s: byte %" PRIu64 ": the black box's label describes no possible layout",
                       setup->source, image->offset);
    }

    struct presenter presenter = {
        .sink = {on_run, on_clock, on_track, on_site, on_events, on_gap, on_notice, on_tally, on_document},
        .setup = setup,
        .image = image,
        .is_damaged = image->known_size < image->size || contents.damaged_blocks > 0,
    };
    struct tw_sites *sites = NULL;
    bool ok = (setup->elf_path == NULL || (sites = tw_sites_load(setup->elf_path, err)) != NULL) &&
              check_firmware(image, setup, sites, err) && decode(&presenter, &contents, is_at_rest, err);
    if (ok) {
        tell_of_box(&presenter, &contents, sites);
    }
    *has_run = presenter.run != 0;
    g_clear_pointer(&sites, tw_sites_free);
    tw_box_contents_free(&contents);
    return ok;
}
