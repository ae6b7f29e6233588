#include "analysis/flows/stations.h"

#include "analysis/zones/subject.h"

#define MAX_KINDS 1024
#define MAX_STATIONS 64 /* of a kind */
#define MAX_NAME 200
#define MIN_ARRIVALS 3

static void free_station(void *object)
{
    struct tw_known_station *known = object;
    g_free((char *)known->station.service);
    g_free((char *)known->station.place);
    g_array_unref(known->runs);
    g_free(known);
}

static void free_kind(void *object)
{
    struct tw_flow_kind *kind = object;
    g_free(kind->name);
    g_hash_table_unref(kind->by_key);
    g_ptr_array_unref(kind->stations);
    g_free(kind);
}

struct tw_stations tw_stations_new(const struct tw_snapshot *snapshot)
{
    return (struct tw_stations){snapshot, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_kind), 0,
                                g_string_new(NULL)};
}

void tw_stations_free(struct tw_stations *stations)
{
    g_hash_table_unref(stations->kinds);
    g_string_free(stations->key, TRUE);
}

struct tw_flow_kind *tw_stations_kind(struct tw_stations *stations, const char *name)
{
    struct tw_flow_kind *kind = g_hash_table_lookup(stations->kinds, name);
    if (kind == NULL && g_hash_table_size(stations->kinds) < MAX_KINDS) {
        kind = g_new(struct tw_flow_kind, 1);
        *kind = (struct tw_flow_kind){.name = g_strdup(name),
                                      .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                      .stations = g_ptr_array_new_with_free_func(free_station)};
        g_hash_table_insert(stations->kinds, kind->name, kind);
    }
    return kind;
}

/* A process is called "camera (pid 7 on rover)" or "camera, process 7 on rover", and a Rust span
 * "request{id=7}". */
static void append_stem(GString *out, const char *name, const char *stop)
{
    size_t size = strnlen(name, MAX_NAME);
    const char *end = g_strstr_len(name, (gssize)size, stop);
    g_string_append_len(out, name, end != NULL && end != name ? end - name : (gssize)size);
}

struct tw_known_station *tw_stations_of(struct tw_stations *stations, struct tw_flow_kind *kind,
                                        const struct tw_found_mark *found)
{
    struct tw_run_info run = {.run = {.source = "", .format = "", .firmware = ""}};
    struct tw_track_info track = {.track.name = ""};
    tw_query_run(stations->snapshot, found->mark.run, &run);
    tw_query_track(stations->snapshot, found->mark.track, &track);
    const struct tw_site *zone = tw_query_site(stations->snapshot, found->mark.zone);

    GString *key = g_string_truncate(stations->key, 0);
    append_stem(key, run.run.firmware[0] != '\0' ? run.run.firmware : run.run.source,
                strcmp(run.run.format, "tracy") == 0 ? ", process " : " (pid ");
    size_t service_size = key->len;
    const char *place = found->is_place ? found->words : zone != NULL ? zone->name : track.track.name;
    append_stem(g_string_append_c(key, '\n'), place, "{");
    if (!found->is_place && found->words[0] != '\0') {
        g_string_append_c(g_string_append(g_string_append(key, " \""), found->words), '"');
    }
    struct tw_known_station *known = g_hash_table_lookup(kind->by_key, key->str);
    if (known == NULL && kind->stations->len >= MAX_STATIONS) {
        service_size = 0;
        known = g_hash_table_lookup(kind->by_key, g_string_assign(key, "\n(other places)")->str);
    }
    if (known == NULL) {
        known = g_new0(struct tw_known_station, 1);
        known->station = (struct tw_flow_station){stations->count++, g_strndup(key->str, service_size),
                                                  g_strdup(key->str + service_size + 1)};
        known->runs = g_array_new(FALSE, FALSE, sizeof(tw_id));
        g_ptr_array_add(kind->stations, known);
        g_hash_table_insert(kind->by_key, g_strdup(key->str), known);
    }
    if (!tw_ids_include(known->runs, found->mark.run)) {
        g_array_append_val(known->runs, found->mark.run);
    }
    return known;
}

static bool lies_beyond(const struct tw_known_station *known, const struct tw_known_station *other)
{
    for (unsigned steps = 0; known != NULL && steps < MAX_STATIONS; steps++) {
        if ((known = known->before) == other) {
            return true;
        }
    }
    return false;
}

const struct tw_flow_station *tw_usual_station(const struct tw_flow_kind *kind, bool is_last)
{
    const struct tw_known_station *best = kind->stations->pdata[0];
    for (guint i = 1; i < kind->stations->len; i++) {
        const struct tw_known_station *known = kind->stations->pdata[i];
        best = (is_last ? known->lasts > best->lasts : known->firsts > best->firsts) ? known : best;
    }
    for (guint i = 0; is_last && i < kind->stations->len; i++) {
        const struct tw_known_station *known = kind->stations->pdata[i];
        bool was_usual =
            known->lasts >= MIN_ARRIVALS && known->lasts > (known->last_flow - known->first_flow + 1) / 2;
        best = known != best && was_usual && lies_beyond(known, best) ? known : best;
    }
    return &best->station;
}
