/* Where the time went: by zones, and by samples. */
#include "analysis/flame.h"
#include "analysis/kernel/sheet.h"
#include "analysis/profile.h"
#include "server/routes.h"
#include "server/subjects.h"

bool tw_route_flame(struct tw_request *request)
{
    return tw_request_range(request) &&
           tw_request_answer(request, tw_report_flame(&request->query, &request->err));
}

bool tw_route_profile(struct tw_request *request)
{
    const struct tw_query whole = request->query;
    tw_id track = 0;
    if (!tw_request_range(request) || !tw_request_track(request, &track)) {
        return false;
    }
    struct tw_sheet sheet;
    struct tw_profile profile;
    tw_sheet_open(&sheet, &request->query, &request->err);
    sheet.ok = tw_query_profile(&request->query, &track, track != 0, &profile, &request->err);
    if (sheet.ok) {
        json_object_update_new(sheet.result, tw_report_profile(whole.snapshot, &profile));
    }
    tw_profile_clear(&profile);

    json_t *tracks = tw_sheet_list(&sheet, "tracks");
    for (tw_id id = 1; sheet.ok && id <= sheet.track_count; id++) {
        bool has_samples = false;
        sheet.ok = tw_has_samples(&whole, id, &has_samples, &request->err);
        if (has_samples) {
            tw_sheet_row(&sheet, tracks, id);
        }
    }
    return tw_request_answer(request, tw_sheet_close(&sheet));
}
