#include "analysis/explain/rests.h"

#include "analysis/explain/account.h"

#define MIN_RESTS 3
#define MIN_REST_PERIODS 2.5 /* one lost turn in every so many is a common fault */

static void widen(struct tw_extremes *extremes, int64_t ns)
{
    extremes->least = extremes->most == 0 ? ns : MIN(extremes->least, ns);
    extremes->most = MAX(extremes->most, ns);
}

void tw_rests_add(struct tw_rests *rests, int64_t start_ns, int64_t end_ns)
{
    widen(&rests->length, end_ns - start_ns);
    if (rests->count++ == 0) {
        rests->first_rest_ns = start_ns;
    } else {
        widen(&rests->cycle, start_ns - rests->last_rest_ns);
    }
    rests->last_rest_ns = start_ns;
}

static bool is_steady(struct tw_extremes extremes)
{
    return extremes.most - extremes.least <= extremes.most / 10;
}

static bool are_regular(const struct tw_rests *rests, int64_t period_ns)
{
    return rests->count >= MIN_RESTS && (double)rests->length.least >= MIN_REST_PERIODS * (double)period_ns &&
           is_steady(rests->length) && is_steady(rests->cycle) &&
           rests->first_rest_ns - rests->first_ns <= rests->cycle.most &&
           rests->last_ns - rests->last_rest_ns <= rests->cycle.most;
}

static bool is_leisure(const json_t *part, bool has_switches)
{
    const char *kind = tw_text_in(part, "kind");
    bool is_in_zone = json_is_string(json_object_get(part, "within"));
    return strcmp(kind, "sleeping") == 0 || (strcmp(kind, "own") == 0 && !has_switches) ||
           (strcmp(kind, "blocked") == 0 && !is_in_zone && !json_is_true(json_object_get(part, "is_lock")));
}

/* A fault can be as regular as a rest, but then something keeps the thread from its next turn. */
static bool is_at_leisure(struct tw_sheet *sheet, const struct tw_sample *rest)
{
    json_auto_t *account = sheet->ok ? tw_account(&sheet->query, rest, false, sheet->err) : NULL;
    sheet->ok = account != NULL;
    const json_t *parts = json_object_get(account, "parts");
    int64_t leisure_ns = 0;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        if (is_leisure(part, json_is_true(json_object_get(account, "has_switches")))) {
            leisure_ns += tw_int_in(part, "ns");
        }
    }
    return leisure_ns > rest->ns / 2;
}

bool tw_rests_excuse(struct tw_survey *survey, const struct tw_rests *rests, const struct tw_subject *subject,
                     int64_t period_ns, const struct tw_sample *longest)
{
    if ((subject->kind != TW_SUBJECT_JOB && subject->kind != TW_SUBJECT_ZONE) ||
        !are_regular(rests, period_ns) || !is_at_leisure(&survey->sheet, longest)) {
        return false;
    }
    tw_add_sentence(
        survey->notes,
        "%s comes every %s, but rests for %s in every %s. That is so regular that it is taken as meant.",
        subject->name, tw_duration(period_ns).text, tw_duration(rests->length.most).text,
        tw_duration(rests->cycle.most).text);
    return true;
}
