#include "decode/ctf/event.h"

#include <string.h>

const char *tw_ctf_label_of(const struct tw_ctf_field *field, uint64_t value)
{
    for (uint32_t i = 0; i < field->label_count; i++) {
        const struct tw_ctf_label *label = &field->labels[i];
        if (value - label->low <= label->high - label->low) { /* right for signed ranges too */
            return label->name;
        }
    }
    return NULL;
}

int tw_ctf_field_index(const struct tw_ctf_class *cls, const char *name)
{
    for (uint32_t i = 0; i < cls->field_count; i++) {
        if (strcmp(cls->field_names[i], name) == 0) {
            return (int)i;
        }
    }
    return -1;
}
