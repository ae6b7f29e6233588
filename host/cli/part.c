#include "cli/part.h"

#include <string.h>

#include "analysis/zones/executor.h"
#include "cli/range.h"
#include "cli/text.h"

#define LISTED_SIZE 700 /* of the names in an error */

bool tw_part_range(const struct tw_args *args, const struct tw_snapshot *snapshot, struct tw_query *query,
                   struct tw_error *err)
{
    struct tw_overview trace;
    tw_query_overview(snapshot, &trace);
    return tw_range_parse(args, snapshot, query, err) &&
           ((query->start_ns <= trace.end_ns && query->end_ns > trace.start_ns) ||
            tw_fail(err, TW_ERR_USAGE,
                    "the range misses the trace, which is from %s to %s s; +TIME counts from its start",
                    tw_time(trace.start_ns).text, tw_time(trace.end_ns).text));
}

/* ---- Tracks ---- */

enum way {
    EXACTLY,
    AS_PATTERN,
};

static char *fold(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_utf8_casefold(valid, -1);
}

static bool choose(const struct tw_snapshot *snapshot, uint32_t count, const char *word, enum way way,
                   bool *chosen)
{
    g_autofree char *pattern = fold(word);
    bool found = false;
    struct tw_track_info info;
    for (tw_id id = 1; id <= count; id++) {
        if (tw_query_track(snapshot, id, &info)) {
            g_autofree char *name = fold(info.track.name);
            if (way == EXACTLY ? strcmp(word, info.track.name) == 0 : g_pattern_match_simple(pattern, name)) {
                found = chosen[id] = true;
            }
        }
    }
    return found;
}

static bool refuse(const struct tw_snapshot *snapshot, uint32_t count, const char *word, struct tw_error *err)
{
    g_autoptr(GString) names = g_string_new(NULL);
    struct tw_track_info info;
    tw_id id = 1;
    for (; id <= count && names->len < LISTED_SIZE; id++) {
        if (tw_query_track(snapshot, id, &info)) {
            g_string_append_printf(names, "%s'%.80s'", names->len > 0 ? ", " : "", info.track.name);
        }
    }
    if (id <= count) {
        g_string_append_printf(names, " and %u more, which `tracewire info` lists", count - id + 1);
    }
    return tw_fail(err, TW_ERR_USAGE, "--track %.80s: matches no track; the trace has %s", word,
                   names->len > 0 ? names->str : "none");
}

/* A name may itself have a comma or a star, so a word is a list only if it matches nothing as it is. */
static bool choose_word(const struct tw_snapshot *snapshot, uint32_t count, const char *word, bool *chosen,
                        struct tw_error *err)
{
    if (choose(snapshot, count, word, EXACTLY, chosen) || choose(snapshot, count, word, AS_PATTERN, chosen)) {
        return true;
    }
    if (strchr(word, ',') == NULL) {
        return refuse(snapshot, count, word, err);
    }
    g_auto(GStrv) items = g_strsplit(word, ",", -1);
    for (char **item = items; *item != NULL; item++) {
        if (!choose_word(snapshot, count, g_strstrip(*item), chosen, err)) {
            return false;
        }
    }
    return true;
}

bool tw_part_tracks(const struct tw_args *args, const struct tw_snapshot *snapshot, bool **chosen,
                    struct tw_error *err)
{
    struct tw_overview trace;
    tw_query_overview(snapshot, &trace);
    *chosen = args->tracks != NULL ? g_new0(bool, trace.track_count + 1) : NULL;
    for (guint i = 0; args->tracks != NULL && i < args->tracks->len; i++) {
        if (!choose_word(snapshot, trace.track_count, args->tracks->pdata[i], *chosen, err)) {
            return false;
        }
    }
    for (tw_id id = 1; *chosen != NULL && id <= trace.track_count; id++) {
        (*chosen)[id] |= (*chosen)[tw_query_executor(snapshot, id)];
    }
    return true;
}
