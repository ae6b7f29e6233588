#include "decode/exported/classes.h"

#include <glib.h>

#define TRACK "uint32_t track_id; string track; "
#define ON_TRACK TRACK "int8_t rest; "

static const struct {
    const char *name, *fields;
} classes[TW_EXPORTED_SPANS + 2] = {
    {"start", "uint64_t clock_hz;"},
    {"track", TRACK "string kind; string run;"},
    {"site", "uint32_t site_id; string name; string file; uint32_t line;"},
    {"counter_signed", ON_TRACK "int64_t value;"},
    {"counter_unsigned", ON_TRACK "uint64_t value;"},
    {"counter_real", ON_TRACK "real_t value;"},
    {"message", ON_TRACK "string text; string level; string file; uint32_t line;"},
    {"instant", ON_TRACK "string name; string args;"},
    {"sample", ON_TRACK "string name; string args;"},
    {"flow", ON_TRACK "string name; string flow_id; string phase;"},
    {"begin", ON_TRACK "string name; string incomplete; uint32_t name_id; string args;"},
    {"end", ON_TRACK "string name; string incomplete;"},
};

static unsigned row_of(enum tw_exported_class cls)
{
    return cls < TW_EXPORTED_SPANS ? cls : TW_EXPORTED_SPANS + (cls - TW_EXPORTED_SPANS) % 2;
}

char *tw_exported_class_name(enum tw_exported_class cls)
{
    const char *name = classes[row_of(cls)].name;
    return cls < TW_EXPORTED_SPANS
               ? g_strconcat("tracewire:", name, NULL)
               : g_strconcat("tracewire:", tw_span_kind_words[(cls - TW_EXPORTED_SPANS) / 2], "_", name,
                             NULL);
}

const char *tw_exported_class_fields(enum tw_exported_class cls)
{
    return classes[row_of(cls)].fields;
}
