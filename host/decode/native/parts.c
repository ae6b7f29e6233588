#include "decode/native/parts.h"

extern const struct tw_native_part tw_native_functions_part, tw_native_kernel_part, tw_native_marks_part,
    tw_native_models_part, tw_native_samples_part, tw_native_watches_part;

const struct tw_native_part *const tw_native_parts[] = {
    &tw_native_functions_part,
    &tw_native_kernel_part,
    &tw_native_marks_part,
    &tw_native_models_part,
    &tw_native_samples_part,
    &tw_native_watches_part,
    NULL,
};

tw_id tw_native_track_of(struct tw_native_scene *scene, const struct tw_native_record *record,
                         uint32_t exception)
{
    return exception != 0 ? tw_native_interrupt(scene->catalog, scene->core, exception)->track
                          : tw_native_running_track(scene->run, record);
}
