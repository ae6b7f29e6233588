#include "cli/models.h"

#include <stdlib.h>

#include "cli/console.h"
#include "symbols/numbering.h"

bool tw_models_are_named(const struct tw_args *args)
{
    return args->models.tflm_paths != NULL || args->models.tvm_paths != NULL;
}

bool tw_models_show(const struct tw_args *args, struct tw_trace *trace, struct tw_error *err)
{
    struct tw_build *build = tw_build_open(&args->models, args->build_dir, args->sources[0].elf_path, err);
    if (build == NULL) {
        return false;
    }
    for (const char *const *warning = tw_build_warnings(build); *warning != NULL; warning++) {
        tw_say("%s", *warning);
    }
    struct tw_numbering *numbering = tw_numbering_new(build, 0);
    json_auto_t *models = tw_numbering_models(numbering);
    char *text = json_dumps(models, JSON_COMPACT);
    bool ok = tw_trace_show_document(trace, "models", text, err);
    free(text);
    tw_numbering_free(numbering);
    tw_build_close(build);
    return ok;
}
