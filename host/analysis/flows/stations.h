/* What is known of the flows of each name: the places that they pass, and where they usually begin and end.
 */
#pragma once

#include "analysis/flows/marks.h"

struct tw_flow_kind {
    char *name;
    GHashTable *by_key;
    GPtrArray *stations; /* of struct tw_known_station */
    bool has_begins, has_ends;
    uint64_t flow_count;
};

struct tw_known_station {
    struct tw_flow_station station; /* first, so that a mark's station leads here */
    uint64_t firsts, lasts;         /* how many flows of several marks begin and end here */
    uint64_t first_flow, last_flow; /* the numbers, from 1, of the first and last of the kind to come here */
    const struct tw_known_station *before; /* from where one last came */
    GArray *runs;                          /* tw_id: those in which it has marks */
};

struct tw_stations {
    const struct tw_snapshot *snapshot;
    GHashTable *kinds;
    uint32_t count;
    GString *key;
};

struct tw_stations tw_stations_new(const struct tw_snapshot *snapshot);
void tw_stations_free(struct tw_stations *stations);

/* NULL if the name is new and there are too many. */
struct tw_flow_kind *tw_stations_kind(struct tw_stations *stations, const char *name);

/* Past a limit, all new places of a kind are one station. */
struct tw_known_station *tw_stations_of(struct tw_stations *stations, struct tw_flow_kind *kind,
                                        const struct tw_found_mark *found);

/* Where most flows of the kind have begun, or ended, so far. A station beyond the latter, at which most ended
 * for as long as any came to it, is the end instead: its service has stopped, or started late. */
const struct tw_flow_station *tw_usual_station(const struct tw_flow_kind *kind, bool is_last);
