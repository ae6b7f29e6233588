/* What a stream's bytes look like, apart from any decoder: the recorder's frames, and what lies between them.
 */
#pragma once

#include <glib.h>

#include "decode/native/frame.h"

/* What a terminal driver does to bytes. */
struct tw_translation {
    const char *words;
    const char *sent, *received;
};

#define TW_TRANSLATION_COUNT 7
extern const struct tw_translation tw_translations[TW_TRANSLATION_COUNT];

struct tw_survey {
    GByteArray *first_bytes;
    uint64_t bytes, printable_bytes;

    uint64_t frames;                        /* intact ones, with the statuses */
    bool has_status, has_recorded;          /* the latter: some status said so */
    uint32_t status[TW_STATUS_FIELD_COUNT]; /* the last */
    uint32_t problems;                      /* of every status */
    bool lacks_clock;
    uint64_t events_in_one_tick; /* since time last moved */

    uint64_t damaged_bytes;                    /* between intact frames, and no text */
    uint64_t translated[TW_TRANSLATION_COUNT]; /* frames that undoing it mends */
    uint64_t banner_bytes, text_bytes;         /* before the first frame, and after */
    char *text;                                /* the first line of the latter, or else of the former */

    uint8_t piece[TW_NATIVE_MAX_FRAME]; /* since the last zero */
    size_t piece_size;
    uint64_t unsure_bytes, last_time, repairs_tried;
    struct tw_native_frame frame;
};

struct tw_survey *tw_survey_new(void);
void tw_survey_feed(struct tw_survey *survey, const uint8_t *bytes, size_t size);

/* The bytes end, or break off. */
void tw_survey_break(struct tw_survey *survey);
void tw_survey_free(struct tw_survey *survey);
