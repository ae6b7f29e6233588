/* Reads the options from the environment, or from what the program has set in its place. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "internal.h"

#define PREFIX "TRACEWIRE_"

struct tw__options tw__options;

struct option;
typedef bool parser(const struct option *option, const char *text);

static parser parse_text, parse_number, parse_ports, parse_level, parse_flag;

#define FIELD(field) &tw__options.field, sizeof tw__options.field
static struct option {
    const char *variable;
    parser *parse;
    void *field;
    size_t size;
    uint32_t least, most;
    char *given; /* by the program */
} options[] = {
    {PREFIX "NAME", parse_text, FIELD(name), 0, 0, NULL},
    {PREFIX "ADDRESS", parse_text, FIELD(address), 0, 0, NULL},
    {PREFIX "PORT", parse_ports, FIELD(first_port), 0, UINT16_MAX, NULL},
    {PREFIX "TOKEN", parse_text, FIELD(token), 0, 0, NULL},
    {PREFIX "FILE", parse_text, FIELD(file), 0, 0, NULL},
    {PREFIX "BLACK_BOX", parse_text, FIELD(black_box), 0, 0, NULL},
    {PREFIX "LEVEL", parse_level, FIELD(level), 0, 0, NULL},
    {PREFIX "SAMPLE_HZ", parse_number, FIELD(sample_hz), 0, TW_LX_MAX_SAMPLE_HZ, NULL},
    {PREFIX "BUFFER_MB", parse_number, FIELD(buffer_mb), 1, (TW_LX_MAX_BLOCKS * TW_LX_BLOCK_SIZE) >> 20,
     NULL},
    {PREFIX "WAIT", parse_number, FIELD(wait_s), 0, 86400, NULL},
    {PREFIX "EXIT_WAIT", parse_number, FIELD(exit_wait_s), 0, 3600, NULL},
    {PREFIX "FORKS", parse_flag, FIELD(follows_forks), 0, 0, NULL},
};

bool tw__complain(const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    dprintf(2, "tracewire: %s\n", text);
    return false;
}

/* A file of variables may have been saved with blanks or a CR at the ends of its lines. */
static bool read_trimmed(const char *variable, const char *value, char *text, size_t size)
{
    value = value != NULL ? value + strspn(value, " \t") : "";
    size_t length = strlen(value);
    while (length > 0 && strchr(" \t\r\n", value[length - 1]) != NULL) {
        length--;
    }
    if (length >= size) {
        return tw__complain("%s is longer than %zu bytes", variable, size - 1);
    }
    *(char *)mempcpy(text, value, length) = '\0';
    return true;
}

static bool parse_text(const struct option *option, const char *text)
{
    memset(option->field, 0, option->size);
    return read_trimmed(option->variable, text, option->field, option->size);
}

static const char *read_number(const struct option *option, const char *text, uint32_t *number)
{
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    *number = (uint32_t)value;
    return *text >= '0' && *text <= '9' && value >= option->least && value <= option->most ? end : "?";
}

static bool parse_number(const struct option *option, const char *text)
{
    return *read_number(option, text, option->field) == '\0' ||
           tw__complain("%s=%s: give a whole number from %u to %u", option->variable, text, option->least,
                        option->most);
}

static bool parse_ports(const struct option *option, const char *text)
{
    const char *rest = read_number(option, text, &tw__options.first_port);
    tw__options.last_port = tw__options.first_port;
    if (*rest == '-') {
        rest = read_number(option, rest + 1, &tw__options.last_port);
    }
    return (*rest == '\0' && tw__options.first_port <= tw__options.last_port) ||
           tw__complain("%s=%s: give a port, a range such as 7340-7371, or 0 for any", option->variable,
                        text);
}

static int find_word(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            return (int)i;
        }
    }
    return -1;
}

static bool parse_level(const struct option *option, const char *text)
{
    static const char *const words[] = {"trace", "debug", "info", "warn", "error", "warning"};
    int found = find_word(text, words, TW__COUNT(words));
    tw__options.level = found > TW_ERROR ? TW_WARN : (uint32_t)found;
    return found >= 0 ||
           tw__complain("%s=%s: give trace, debug, info, warn or error", option->variable, text);
}

static bool parse_flag(const struct option *option, const char *text)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    int found = find_word(text, words, TW__COUNT(words));
    *(bool *)option->field = found % 2 == 1;
    return found >= 0 || tw__complain("%s=%s: give true or false", option->variable, text);
}

/* A set-user-ID program must not write where its caller says. */
static bool read_option(const struct option *option)
{
    char text[sizeof tw__options.file] = "";
    const char *value = option->given != NULL ? option->given : secure_getenv(option->variable);
    return read_trimmed(option->variable, value, text, sizeof text) &&
           (text[0] == '\0' || option->parse(option, text));
}

bool tw__options_read(void)
{
    tw__options = (struct tw__options){
        .address = "127.0.0.1",
        .first_port = TW_LX_FIRST_PORT,
        .last_port = TW_LX_LAST_PORT,
        .level = TW_LX_OWN_CHOICE,
        .buffer_mb = 6,
        .exit_wait_s = 2,
    };
    snprintf(tw__options.name, sizeof tw__options.name, "%s", program_invocation_short_name);
    for (size_t i = 0; i < TW__COUNT(options); i++) {
        if (!read_option(&options[i])) {
            return false;
        }
    }
    return tw__options.file[0] == '\0' || tw__options.black_box[0] == '\0' ||
           tw__complain("set " PREFIX "FILE or " PREFIX "BLACK_BOX, not both");
}

bool tw__options_ask_for_start(void)
{
    bool is_on = false;
    return read_option(&(struct option){.variable = "TRACEWIRE", .parse = parse_flag, .field = &is_on}) &&
           is_on;
}

bool tw__options_set(const char *name, const char *value)
{
    for (struct option *option = options; option < options + TW__COUNT(options); option++) {
        if (strcasecmp(name, option->variable + strlen(PREFIX)) == 0 ||
            strcasecmp(name, option->variable) == 0) {
            free(option->given);
            option->given = value != NULL ? strdup(value) : NULL;
            return value == NULL || option->given != NULL;
        }
    }
    return tw__complain("there is no option %s", name);
}
