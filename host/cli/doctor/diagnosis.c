#include "cli/doctor/diagnosis.h"

#include <math.h>
#include <tracewire/problems.h>

#include "cli/doctor/baud.h"
#include "cli/text.h"
#include "decode/native/native.h"
#include "decode/native/remote.h"
#include "link/itm_packets.h"
#include "model/names.h"

enum {
    ASSUMED_BAUD = 115200,
    BITS_PER_BYTE = 10,
    MIN_NOISE = 64,            /* fewer bytes may be the end of one frame */
    STOPPED_CLOCK_EVENTS = 50, /* no clock that is any use stands still for so many */
};

#define BUSY_LINE 0.7

struct diagnosis {
    struct tw_evidence seen;
    json_t *findings;
    bool has_fault;
};

__attribute__((format(printf, 4, 5))) static json_t *find(struct diagnosis *self, const char *cause,
                                                          bool is_fault, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_t *finding = json_pack("{ss sb ss}", "cause", cause, "fault", is_fault, "text", valid);
    json_array_append_new(self->findings, finding);
    self->has_fault |= is_fault;
    return finding;
}

/* ---- Nothing that can be read ---- */

static void explain_silence(struct diagnosis *self)
{
    const struct tw_link *link = self->seen.link;
    const struct tw_notice *notice = tw_query_notice(self->seen.snapshot, 0);
    if (notice != NULL && link->live) {
        find(self, "nothing", true, "nothing arrived: %s", notice->text);
    } else if (link->state == TW_LINK_CONNECTED) {
        find(self, "nothing", true,
             "the link is up (%s), but no byte came; check that the target runs and calls tw_init() and "
             "tw_drain()%s",
             link->detail, link->baud != 0 ? ", and that its TX pin and ground are wired to this port" : "");
    } else if (link->state == TW_LINK_ENDED) {
        find(self, "nothing", true, "it is empty");
    } else {
        find(self, "nothing", true, "nothing arrived: %s",
             link->state == TW_LINK_OPENING ? "the other end does not answer" : link->detail);
    }
}

static const struct tw_format *recognised(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; tw_formats[i] != NULL; i++) {
        if (tw_formats[i]->recognise(bytes, size)) {
            return tw_formats[i];
        }
    }
    return NULL;
}

static bool find_other_format(struct diagnosis *self)
{
    const GByteArray *first = self->seen.survey->first_bytes;
    const struct tw_format *format = recognised(first->data, first->len);
    if (format != NULL) {
        return g_strcmp0(format->name, self->seen.format) != 0 &&
               find(self, "other_format", true, "the bytes are in the format %s; give --format %s",
                    format->name, format->name) != NULL;
    }
    struct tw_itm_parser all = {0};
    g_autofree uint8_t *bytes = g_malloc(first->len);
    tw_itm_extract(&all, first->data, first->len, bytes);
    for (unsigned port = 0; port < TW_ITM_PORTS; port++) {
        struct tw_itm_parser parser = {.port = port};
        if (all.bytes_of_port[port] * 20 > first->len &&
            (format = recognised(bytes, tw_itm_extract(&parser, first->data, first->len, bytes))) != NULL) {
            return find(self, "other_format", true,
                        "these are ITM packets, with the format %s on port %u; give itm:%s --itm-port %u",
                        format->name, port, self->seen.source->name, port) != NULL;
        }
    }
    return false;
}

static bool find_slower_sender(struct diagnosis *self)
{
    const GByteArray *first = self->seen.survey->first_bytes;
    unsigned baud = self->seen.link->baud != 0 ? self->seen.link->baud : ASSUMED_BAUD;
    struct tw_baud_guess guess = tw_baud_guess(first->data, first->len, baud);
    if (guess.verdict == TW_BAUD_UNTOLD) {
        return false;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (guess.verdict == TW_BAUD_FAR_SLOWER) {
        g_string_append(text, "only zeros arrive: the line is held low, or the target sends over 8 times "
                              "slower than the port reads");
    } else {
        g_string_printf(
            text, "the baud rate is wrong: the target sends %.1f to %.1f times slower than the port reads",
            guess.least_ratio, guess.most_ratio);
    }
    json_t *rates = json_array();
    for (size_t i = 0; i < guess.rate_count; i++) {
        g_string_append_printf(text, "%s%u",
                               i > 0                        ? " or "
                               : self->seen.link->baud != 0 ? "; try "
                                                            : "; if that was 115200 baud, try ",
                               guess.rates[i]);
        json_array_append_new(rates, json_integer(guess.rates[i]));
    }
    json_object_set_new(find(self, "baud", true, "%s", text->str), "likely_baud", rates);
    return true;
}

static void explain_noise(struct diagnosis *self)
{
    const struct tw_survey *survey = self->seen.survey;
    const char *others = "CTF needs --metadata or --build-dir, and defmt needs --elf";
    if (survey->text != NULL && survey->printable_bytes * 10 >= survey->bytes * 9) {
        find(self, "console_text", true,
             "only console text arrives, such as \"%s\"; the trace goes to another port or channel, or is "
             "not drained",
             survey->text);
    } else if (survey->bytes < MIN_NOISE) {
        find(self, "nothing", true,
             "only %s came, and no trace; check that the target keeps calling tw_drain()",
             tw_count_of(survey->bytes, "byte").text);
    } else if (!find_slower_sender(self)) {
        bool is_serial = self->seen.link->baud != 0;
        find(self, is_serial ? "baud" : "unknown_format", true,
             "the bytes are no trace. %s is probably wrong: the target is faster than the port, or a few "
             "percent off, or not 8N1. "
             "Or it is a format that does not show itself: %s",
             is_serial ? "The baud rate" : "If they came through a UART, its baud rate", others);
    }
}

/* ---- The recorder's stream ---- */

static void check_line(struct diagnosis *self)
{
    const struct tw_survey *survey = self->seen.survey;
    for (size_t i = 0; i < TW_TRANSLATION_COUNT; i++) {
        if (survey->translated[i] > 0) {
            find(self, "line_ends", true,
                 "something on the way %s, which breaks frames; send through a raw driver, not the "
                 "console's, and capture in binary mode",
                 tw_translations[i].words);
        }
    }
    if (survey->text_bytes > 0) {
        find(self, "console_text", true,
             "console text is mixed in (%s), such as \"%s\"; each line that lands in a frame destroys it, so "
             "move the console to another port, or use TW_LOG_INFO",
             tw_size(survey->text_bytes).text, survey->text);
    } else if (survey->banner_bytes > 0 && survey->frames > 0) {
        find(self, "banner", false, "text comes before the trace, and does no harm: \"%s\"", survey->text);
    }
}

static void check_recorder(struct diagnosis *self)
{
    const struct tw_survey *survey = self->seen.survey;
    uint32_t told = 1u << TW_PROBLEM_CLOCK_STOPPED | 1u << TW_PROBLEM_NO_CLOCK_RATE;
    if (survey->lacks_clock || survey->events_in_one_tick >= STOPPED_CLOCK_EVENTS) {
        enum tw_level level;
        bool has_no_rate = survey->problems >> TW_PROBLEM_NO_CLOCK_RATE & 1;
        find(self, "clock", true, "%s%s",
             tw_native_problem(has_no_rate ? TW_PROBLEM_NO_CLOCK_RATE : TW_PROBLEM_CLOCK_STOPPED, &level),
             survey->lacks_clock && !survey->has_status ? "; or clock_hz is 0" : "");
    }
    told |= self->seen.load->gaps[TW_GAP_DROPPED] > 0 ? 1u << TW_PROBLEM_DROPPED : 0;
    for (uint32_t problem = 1; problem < 32; problem++) {
        if ((survey->problems & ~told) >> problem & 1) {
            enum tw_level level;
            const char *text = tw_native_problem(problem, &level);
            find(self, "recorder_problem", level == TW_LEVEL_ERROR, "the recorder reports: %s", text);
        }
    }

    uint32_t state = survey->status[TW_STATUS_STATE];
    bool was_stopped_on_leaving = (state & TW_STATE_WANTS_HOST) && survey->has_recorded;
    if (survey->has_status && !(state & TW_STATE_RECORDING) && !was_stopped_on_leaving &&
        self->seen.load->events == 0 && !self->has_fault && self->seen.refusal->status == TW_OK) {
        find(self, "stopped", true, "the recorder is stopped%s",
             !(state & TW_STATE_LISTENS)      ? ", until the firmware calls tw_start()"
             : !(state & TW_STATE_WANTS_HOST) ? "; --recording on starts it"
             : self->seen.link->endless
                 ? ", and did not hear the command to start; check the line to the target, and its `read`"
                 : ", and waits for a host that can send to it; capture with a live source");
    }
    if (survey->frames > 0 && self->seen.source->elf_path == NULL) {
        find(self, "missing_elf", true, "the names are in the firmware's ELF; give it with --elf");
    }
}

/* ---- Any trace ---- */

static void explain_drops(struct diagnosis *self)
{
    const struct tw_load *load = self->seen.load;
    unsigned baud = self->seen.link->baud;
    uint64_t needed_baud = (uint64_t)ceil(load->needed_per_second * BITS_PER_BYTE);
    g_autofree char *loss = g_strdup_printf(
        "the target dropped %s in %s",
        load->lost[TW_GAP_DROPPED] > 0 ? tw_count_of(load->lost[TW_GAP_DROPPED], "event").text : "events",
        tw_count_of(load->gaps[TW_GAP_DROPPED], "gap").text);
    json_t *finding;
    if (load->needed_per_second <= load->sent_per_second) {
        finding = find(self, "slow_link", true,
                       "%s; use a faster link or a larger buffer, drain more often, or record less", loss);
    } else if (baud != 0 && (double)needed_baud < BUSY_LINE * baud) {
        finding = find(
            self, "slow_drain", true,
            "%s, although %u baud would carry its %s/s; drain more often, or enlarge the buffer for bursts",
            loss, baud, tw_size((uint64_t)load->needed_per_second).text);
    } else {
        finding = find(self, "slow_link", true,
                       "the link is too slow, or is drained too seldom: %s. It carried %s/s, and needs %s/s, "
                       "which on a UART is %s baud; or record less",
                       loss, tw_size((uint64_t)load->sent_per_second).text,
                       tw_size((uint64_t)load->needed_per_second).text, tw_count(needed_baud).text);
    }
    if (load->needed_per_second > load->sent_per_second) {
        json_object_set_new(finding, "needed_bytes_per_second",
                            json_integer((json_int_t)ceil(load->needed_per_second)));
        json_object_set_new(finding, "needed_baud", json_integer((json_int_t)needed_baud));
    }
}

static void explain_no_events(struct diagnosis *self)
{
    const struct tw_survey *survey = self->seen.survey;
    uint32_t filter = survey->status[TW_STATUS_FILTER];
    int level = __builtin_ctz(~(filter & TW_FILTER_LEVELS));
    int categories = __builtin_popcount(filter >> TW_FILTER_CATEGORY_SHIFT);
    g_autoptr(GString) text = g_string_new("the stream is sound, but has no events; ");
    if (level > TW_LEVEL_ERROR) {
        g_string_append(text, "the target lets no level pass, which --target-level trace changes; ");
    } else if (level > TW_LEVEL_TRACE) {
        g_string_append_printf(
            text, "the target records only from the level %s up, which --target-level trace changes; ",
            tw_level_name((enum tw_level)level));
    }
    if (categories > 0) {
        g_string_append_printf(text, "the target has switched %d %s off, which --enable all changes; ",
                               categories, categories == 1 ? "category" : "categories");
    }
    find(self, "no_events", true, "%scheck %sthat traced code runs", text->str,
         survey->has_status ? "" : "the level and the categories, and ");
}

static void check_trace(struct diagnosis *self)
{
    const struct tw_load *load = self->seen.load;
    uint64_t gaps = load->gaps[TW_GAP_LINK] + load->gaps[TW_GAP_FILE];
    if (!self->has_fault && (gaps > 0 || (load->events == 0 && self->seen.survey->damaged_bytes > 0))) {
        find(self, "damage", true,
             "bytes are lost or damaged on the way (%s); check the wiring, that the baud rates agree within "
             "2%%, and that no other program reads the port",
             tw_count_of(gaps, "gap").text);
    }
    if (load->gaps[TW_GAP_CLOCK] > 0) {
        find(self, "clock", true,
             "time was lost count of (%s); call tw_tick() twice in each wrap of the clock, and check "
             "TW_CLOCK_BITS and TW_CLOCK_COUNTS_DOWN",
             tw_count_of(load->gaps[TW_GAP_CLOCK], "gap").text);
    }
    if (load->gaps[TW_GAP_DROPPED] > 0) {
        explain_drops(self);
    }
    if (!self->has_fault && load->events >= STOPPED_CLOCK_EVENTS && load->seconds <= 0) {
        find(self, "clock", true,
             "all events have the same time: the clock does not count, or the firmware sends no timestamps");
    }
    if (!self->has_fault && load->events == 0) {
        explain_no_events(self);
    }
    const struct tw_notice *notice;
    for (uint32_t i = 0;
         !self->has_fault && i < 20 && (notice = tw_query_notice(self->seen.snapshot, i)) != NULL; i++) {
        if (notice->level >= TW_LEVEL_WARN &&
            !(self->seen.survey->has_status && g_str_has_prefix(notice->text, "the recorder reports"))) {
            find(self, "notice", notice->level == TW_LEVEL_ERROR, "%s", notice->text);
        }
    }
}

json_t *tw_diagnose(const struct tw_evidence *evidence)
{
    struct diagnosis self = {*evidence, json_array(), false};
    const struct tw_survey *survey = evidence->survey;
    const struct tw_error *refusal = evidence->refusal;
    struct tw_run_info first;
    bool has_run = tw_query_run(evidence->snapshot, 1, &first);
    bool is_native = g_strcmp0(evidence->format, tw_native_format.name) == 0;
    bool is_recognised = recognised(survey->first_bytes->data, survey->first_bytes->len) != NULL;

    if (survey->bytes == 0 && !has_run && (refusal->status == TW_OK || refusal->status == TW_ERR_CORRUPT)) {
        explain_silence(&self);
        return self.findings;
    }
    if (evidence->load->events == 0 && survey->bytes > 0 && find_other_format(&self)) {
        return self.findings;
    }
    if (is_native || evidence->format == NULL) {
        if (survey->frames > 0 || survey->printable_bytes * 10 < survey->bytes * 9) {
            check_line(&self);
        }
        check_recorder(&self);
    }

    bool is_elf_file = survey->bytes >= 4 && memcmp(survey->first_bytes->data, "\177ELF", 4) == 0;
    bool is_about_elf =
        evidence->source->elf_path != NULL && g_str_has_prefix(refusal->text, evidence->source->elf_path);
    if (refusal->status == TW_ERR_MISMATCH || is_about_elf) {
        find(&self, "wrong_elf", true, "%s", refusal->text);
    } else if (!has_run && !is_recognised && (is_native || evidence->format == NULL) && survey->bytes > 0 &&
               !is_elf_file) {
        if (!self.has_fault) {
            explain_noise(&self);
        }
    } else if (refusal->status != TW_OK) {
        if (!survey->lacks_clock) {
            find(&self, "refused", true, "%s", refusal->text);
        }
    } else {
        check_trace(&self);
    }
    return self.findings;
}
