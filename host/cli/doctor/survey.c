#include "cli/doctor/survey.h"

#include <string.h>

#include "decode/decoder.h"

enum {
    MAX_REPAIRS = 100,
    MIN_LINE = 6,
    MIN_WORD = 3,
    MAX_QUOTE = 200,
};

const struct tw_translation tw_translations[TW_TRANSLATION_COUNT] = {
    {"turns LF into CR LF", "\n", "\r\n"}, {"turns CR into LF", "\r", "\n"},
    {"turns LF into CR", "\n", "\r"},      {"removes CR", "\r", ""},
    {"removes XON", "\x11", ""},           {"removes XOFF", "\x13", ""},
    {"turns CR into CR LF", "\r", "\r\n"},
};

static bool is_printable(uint8_t byte)
{
    return g_ascii_isprint(byte) || byte == '\t' || byte == '\033';
}

/* Numbers on the wire are often printable, but seldom spell a word and end a line. */
static bool reads_as_words(const uint8_t *bytes, size_t size)
{
    size_t plain = 0, word = 0, longest = 0;
    for (size_t i = 0; i < size; i++) {
        plain += g_ascii_isalnum(bytes[i]) || bytes[i] == ' ';
        word = g_ascii_isalpha(bytes[i]) ? word + 1 : 0;
        longest = MAX(longest, word);
    }
    return longest >= MIN_WORD && 3 * plain >= 2 * size;
}

/* Returns how many of the piece's bytes are lines of text. */
static size_t note_text(struct tw_survey *survey)
{
    const uint8_t *bytes = survey->piece;
    size_t size = survey->piece_size, total = 0;
    for (size_t start = 0, end; start < size; start = end + 1) {
        for (end = start; end < size && is_printable(bytes[end]); end++) {
        }
        size_t length = end - start;
        bool is_alone = start == 0 && end + 2 >= size;
        bool ends_line = end < size && (bytes[end] == '\r' || bytes[end] == '\n');
        if ((is_alone || (ends_line && length >= MIN_LINE)) && reads_as_words(bytes + start, length)) {
            if (survey->text == NULL || (survey->frames > 0 && survey->text_bytes + total == 0)) {
                g_free(survey->text);
                survey->text = g_strndup((const char *)bytes + start, MIN(length, MAX_QUOTE));
            }
            while (end + 1 < size && (bytes[end + 1] == '\r' || bytes[end + 1] == '\n')) {
                end++;
            }
            total += MIN(end + 1, size) - start;
        }
    }
    *(survey->frames > 0 ? &survey->text_bytes : &survey->banner_bytes) += total;
    return total;
}

static bool is_intact(const GString *frame)
{
    return tw_native_frame_intact((const uint8_t *)frame->str, frame->len);
}

/* The CRC is the proof. A frame that had the byte both ways, or lost it twice, stays broken. */
static bool undoing_mends(const struct tw_survey *survey, const struct tw_translation *translation)
{
    g_autoptr(GString) frame = g_string_new_len((const char *)survey->piece, (gssize)survey->piece_size);
    if (translation->received[0] != '\0') {
        return g_string_replace(frame, translation->received, translation->sent, 0) > 0 && is_intact(frame);
    }
    for (gssize at = 0; at < (gssize)survey->piece_size; at++) {
        if (is_intact(g_string_insert_c(frame, at, translation->sent[0]))) {
            return true;
        }
        g_string_erase(frame, at, 1);
    }
    return false;
}

static bool note_translation(struct tw_survey *survey)
{
    if (survey->piece[0] != TW_WIRE_VERSION + 1 || survey->repairs_tried++ >= MAX_REPAIRS) {
        return false;
    }
    for (size_t i = 0; i < TW_TRANSLATION_COUNT; i++) {
        if (undoing_mends(survey, &tw_translations[i])) {
            survey->translated[i]++;
            return true;
        }
    }
    return false;
}

static void note_frame(struct tw_survey *survey)
{
    struct tw_native_frame *frame = &survey->frame;
    survey->damaged_bytes += survey->frames++ > 0 ? survey->unsure_bytes : 0;
    survey->unsure_bytes = 0;
    if (!tw_native_frame_read(frame, survey->piece, survey->piece_size)) {
        return;
    }
    survey->lacks_clock |= frame->field[TW_FIELD_CLOCK_HZ] == 0;
    if (frame->is_status) {
        survey->has_status = true;
        memcpy(survey->status, frame->field, sizeof survey->status);
        survey->has_recorded |= (frame->field[TW_STATUS_STATE] & TW_STATE_RECORDING) != 0;
        survey->problems |= frame->field[TW_STATUS_PROBLEMS];
        return;
    }
    bool has_moved = frame->end > 0 || frame->field[TW_FIELD_CLOCK] != survey->last_time;
    survey->events_in_one_tick = has_moved ? 0 : survey->events_in_one_tick + frame->event_count;
    survey->last_time = frame->field[TW_FIELD_CLOCK];
}

static void end_piece(struct tw_survey *survey)
{
    if (tw_native_frame_intact(survey->piece, survey->piece_size)) {
        note_frame(survey);
    } else if (survey->piece_size > 0) {
        survey->unsure_bytes += survey->piece_size - (note_translation(survey) ? 0 : note_text(survey));
    }
    survey->piece_size = 0;
}

struct tw_survey *tw_survey_new(void)
{
    struct tw_survey *survey = g_new0(struct tw_survey, 1);
    survey->first_bytes = g_byte_array_sized_new(TW_FORMAT_PROBE_SIZE);
    return survey;
}

void tw_survey_feed(struct tw_survey *survey, const uint8_t *bytes, size_t size)
{
    g_byte_array_append(survey->first_bytes, bytes,
                        (guint)MIN(size, TW_FORMAT_PROBE_SIZE - survey->first_bytes->len));
    survey->bytes += size;
    for (size_t i = 0; i < size; i++) {
        survey->printable_bytes += is_printable(bytes[i]) || g_ascii_isspace(bytes[i]);
        if (bytes[i] == 0 || survey->piece_size == sizeof survey->piece) {
            end_piece(survey);
        }
        if (bytes[i] != 0) {
            survey->piece[survey->piece_size++] = bytes[i];
        }
    }
}

void tw_survey_break(struct tw_survey *survey)
{
    end_piece(survey);
    survey->unsure_bytes = 0; /* a frame that is cut short here is no damage */
}

void tw_survey_free(struct tw_survey *survey)
{
    g_byte_array_unref(survey->first_bytes);
    g_free(survey->text);
    g_free(survey);
}
