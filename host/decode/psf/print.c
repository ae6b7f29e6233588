/* User events, which become messages. A message's `file` is its channel. */
#include <inttypes.h>

#include "decode/psf/state.h"
#include "model/printf.h"

#define WARNINGS_CHANNEL "#WFR"
#define MAX_ARGS 8
#define MAX_TEXT_SIZE 512

struct format {
    struct tw_key key; /* the channel and the text */
    tw_id site;
    char conversions[MAX_ARGS];
};

struct search {
    uint64_t address;
    const char *text;
    size_t size;
};

static void look_in(void *context, const struct tw_elf_section *section, uint64_t load_address)
{
    (void)load_address;
    struct search *search = context;
    uint64_t at = search->address - section->address;
    if (at < section->size) {
        search->text = (const char *)section->bytes + at;
        search->size = strnlen(search->text, MIN(section->size - at, MAX_TEXT_SIZE));
    }
}

/* A registered string, or one in the ELF; NULL if it is neither. */
static const char *string_at(struct tw_psf_run *run, uint64_t handle)
{
    const struct tw_psf_thing *thing = tw_known_find(&run->things, (struct tw_key){.number = handle});
    if (thing != NULL && thing->name != NULL) {
        return thing->name;
    }
    struct search search = {.address = handle};
    if (run->input->code != NULL && handle != 0) {
        tw_elf_each_loaded(tw_code_elf(run->input->code), look_in, &search);
    }
    if (search.size == 0) {
        return NULL;
    }
    return tw_psf_thing(run, handle)->name = g_strndup(search.text, search.size);
}

static const struct format *format_of(struct tw_psf_run *run, uint64_t channel, const char *text, size_t size)
{
    struct tw_key key = {channel, 0, (uint32_t)size, text};
    struct format *format = tw_known_find(&run->formats, key);
    if (format != NULL) {
        return format;
    }
    format = tw_known_add(&run->formats, key, sizeof *format);
    struct tw_printf_reader in = {.at = format->key.text};
    for (struct tw_printf_piece piece; tw_printf_next(&in, &piece);) {
        if (piece.arg >= 0 && piece.arg < MAX_ARGS) {
            format->conversions[piece.arg] = piece.conversion;
        }
    }
    const char *name = string_at(run, channel);
    struct tw_site site = {
        .name = format->key.text,
        .file = name != NULL ? name : "",
        .level = g_strcmp0(name, WARNINGS_CHANNEL) == 0 ? TW_LEVEL_WARN : TW_LEVEL_INFO,
    };
    format->site = run->batch.sink->site(run->batch.sink, 0, &site);
    return format;
}

static void add_string(GByteArray *args, const char *text, size_t size)
{
    tw_value_append(args, (struct tw_value){.type = TW_VALUE_STRING, .data = text, .size = size});
}

static void add_arg(struct tw_psf_run *run, char conversion, uint64_t word)
{
    const char *text = conversion == 's' ? string_at(run, word) : NULL;
    if (text != NULL) {
        add_string(run->args, text, strlen(text));
    } else if (conversion == 'd' || conversion == 'i') {
        tw_value_append(run->args, (struct tw_value){.type = TW_VALUE_INT, .i = tw_psf_signed(run, word)});
    } else {
        bool is_address = conversion == 's' || conversion == 'p';
        tw_value_append(run->args,
                        (struct tw_value){.type = is_address ? TW_VALUE_POINTER : TW_VALUE_UINT, .u = word});
    }
}

/* A text that the program may have made itself, and that would take a site each time. */
static void add_plain_text(GByteArray *args, const char *text, size_t size)
{
    char plain[TW_PSF_MAX_WORDS * sizeof(uint64_t)];
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        plain[count++] = text[i];
        i += text[i] == '%' && i + 1 < size && text[i + 1] == '%';
    }
    add_string(args, plain, count);
}

static const struct format *fixed_format(struct tw_psf_run *run, const struct tw_psf_event *event)
{
    uint64_t handle = tw_psf_param(run, event, 1);
    const char *text = string_at(run, handle);
    if (text != NULL) {
        return format_of(run, tw_psf_param(run, event, 0), text, strlen(text));
    }
    g_autoptr(GString) stand_in = g_string_new(NULL);
    g_string_printf(stand_in, "(the format at 0x%08" PRIx64 " is not in the trace; --elf may have it)",
                    handle);
    for (unsigned i = 2; i < event->word_count; i++) {
        g_string_append(stand_in, " %#lx");
    }
    return format_of(run, tw_psf_param(run, event, 0), stand_in->str, stand_in->len);
}

void tw_psf_print(struct tw_psf_run *run, const struct tw_psf_event *event, const struct tw_psf_code *row)
{
    bool is_fixed = row->action == TW_PSF_PRINT_FIXED;
    unsigned first = is_fixed ? 2 : 1;
    unsigned end = MIN(is_fixed ? first + row->step : row->step, event->word_count);
    uint64_t channel = end > 0 ? tw_psf_param(run, event, 0) : 0;
    const struct format *format = NULL;
    g_byte_array_set_size(run->args, 0);
    if (is_fixed) {
        format = fixed_format(run, event);
    } else {
        size_t size = 0;
        const char *text = tw_psf_text(run, event, end, &size);
        if (end <= first) {
            add_plain_text(run->args, text, size);
        }
        format =
            end > first ? format_of(run, channel, text, size) : format_of(run, channel, "%s", strlen("%s"));
    }
    for (unsigned i = first; i < end; i++) {
        add_arg(run, format->conversions[i - first], tw_psf_param(run, event, i));
    }

    struct tw_event message = {
        event->time, NULL, run->args->len, tw_psf_stage(run, event->core), format->site, TW_EVENT_MESSAGE};
    if (message.args_size > 0) {
        message.args =
            memcpy(tw_batch_room(&run->batch, message.args_size), run->args->data, message.args_size);
    }
    tw_batch_add(&run->batch, message);
}
